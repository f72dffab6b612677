//! What the linked folder's project file does to its tests: its settings, its environment and its login.

use super::flows;
use crate::state::App;
use reenact_api::folder::Problem;
use reenact_model::project::{FILE_NAME, Project};
use reenact_model::{Code, Error, Test};

pub fn of(app: &App, test: &Test) -> Result<Project, Error> {
    app.folder
        .as_ref()
        .filter(|link| link.holds(&test.details.id))
        .map_or(Ok(Project::default()), |link| link.project())
}

pub fn take_defaults(app: &App, project: &Project, test: &mut Test) -> Result<(), Error> {
    let mut defaults = project.defaults();
    flows::call_by_ids(app, &mut defaults, FILE_NAME);
    test.take_defaults(&defaults)
}

/// The library's copy of a file that cannot be read says nothing about what the team's suite does.
pub fn check_files(app: &App, test: &Test) -> Result<(), Error> {
    let Some(link) = &app.folder else { return Ok(()) };
    for own in [test].into_iter().chain(test.details.flows.values()).filter(|own| !own.details.id.is_empty()) {
        if let Some((path, tracked)) = link.file_of(&own.details.id)
            && let Some(Problem::Unreadable(reason)) = &tracked.problem
        {
            return Err(Error::new(Code::InvalidTest, format!("{path} cannot be read, so it is not played. {reason}")));
        }
    }
    Ok(())
}

/// The login that a test starts from.
pub async fn login_for(app: &App, test: &Test) -> Result<Option<Test>, Error> {
    let (Some(link), Some(path)) = (&app.folder, of(app, test)?.login) else { return Ok(None) };
    let missing = || Error::new(Code::NoSuchTest, format!("The project's login, {path}, is not in the linked folder."));
    if test.details.login == Some(false) || test.details.shared {
        return Ok(None);
    }
    match link.login_id().ok_or_else(missing)? {
        id if *id == test.details.id => Ok(None),
        id => super::read(app, Some(id)).await.map(Some),
    }
}
