//! What the extension's own pages ask of the background. Each request is a type that names its reply.
//!
//! A `test` is an object or the text of a file; where it is optional, the current test is meant.

use crate::folder::Side;
use crate::reply::{self, Scanned};
use reenact_agent::audit::Head;
use reenact_agent::card::Answer;
use reenact_agent::message::{CardQuery, UndoRequest};
use reenact_model::classification::Classification;
use reenact_model::edit;
use reenact_model::format::{Format, Options};
use reenact_model::id::TabId;
use reenact_model::json::Unknown;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::place::Place;
use reenact_model::run::{self, RunOptions};
use reenact_model::step::Argument;
use reenact_model::suite::Selection;
use reenact_model::time::Timestamp;
use reenact_protocol::request_type;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What is known of a file beside its text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileFacts {
    /// By which a call may name it.
    pub name: Option<String>,
    /// The uploads and baselines that were chosen with it, in base64 by their names.
    pub beside: std::collections::BTreeMap<String, String>,
}

pub trait BackgroundRequest: Into<Request> {
    type Reply: Serialize + DeserializeOwned + 'static;
}

/// Makes a type of each request, and the one enum that carries any of them to the background.
macro_rules! background_requests {
    ($(
        $(#[$doc:meta])*
        $name:ident $(($value:ty))? $({ $($(#[$attribute:meta])* $field:ident: $kind:ty),+ $(,)? })? -> $reply:ty;
    )+) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "operation", rename_all = "camelCase", rename_all_fields = "camelCase")]
        pub enum Request {
            $($name $(($value))? $({ $($(#[$attribute])* $field: $kind),+ })?,)+
        }

        $(
            request_type!(Request, $(#[$doc])* $name $(($value))? $({ $($field: $kind),+ })?);

            impl BackgroundRequest for $name {
                type Reply = $reply;
            }
        )+
    };
}

background_requests! {
    /// With `at`, goes on in the current test before that step; otherwise starts a new test.
    Record {
        tab_id: Option<TabId>,
        locators: Option<Ranking>,
        at: Option<usize>,
        /// Also capture the HTTP requests behind the steps, for a load test.
        #[serde(default)]
        traffic: bool,
    } -> reply::Done;
    Pause -> reply::Done;
    Resume -> reply::Done;
    Stop -> reply::Stopped;
    Replay {
        test: Option<Value>,
        /// The test that the sender takes for the current one, and whose values it has asked for.
        id: Option<String>,
        #[serde(flatten)]
        options: RunOptions,
    } -> reply::Replayed;
    /// Gives a secret of some tests a value, or with none forgets it. It is refused for a test that is not on `site`.
    SetSecret { ids: Vec<String>, name: String, site: Option<String>, value: Option<String> } -> reply::Done;
    Control { command: run::Control } -> reply::Done;
    Export { test: Option<Value>, format: Option<Format>, options: Option<Options> } -> reply::Export;
    /// The current test's export by the settings, or of a long test, its start.
    Preview -> reply::Export;
    Save { format: Option<Format> } -> reply::Saved;
    Settings { settings: Option<Unknown> } -> reply::CurrentSettings;
    Load {
        test: Value,
        #[serde(default)]
        file: FileFacts,
    } -> reply::Loaded;
    /// The same for the text at a `blob:` address of the sender's, since a file may be larger than a message.
    LoadBlob {
        url: String,
        #[serde(default)]
        file: FileFacts,
    } -> reply::Loaded;
    Info -> reply::Info;
    /// Rows of the step list; the last ones if there is no `offset`.
    Steps { offset: Option<usize>, limit: usize } -> reply::Rows;
    Step { at: Place } -> reply::OneStep;
    Screenshot -> reply::Picture;
    /// With `within`, the edit counts the steps of the list that this place is in.
    Edit { edit: edit::Edit, within: Option<Place> } -> reply::Edited;
    Extract {
        at: Place,
        name: String,
        secret: bool,
        /// The variable is another text in each run.
        #[serde(default)]
        unique: bool,
    } -> reply::Done;
    Enclose { selection: edit::Selection, enclosure: edit::Enclosure } -> reply::Edited;
    /// Moves steps into a new flow in the library, and calls that in their place.
    MakeFlow { selection: edit::Selection, title: String } -> reply::Copied;
    /// The same for the first steps of several tests.
    ShareOpening { ids: Vec<String>, steps: usize, title: String } -> reply::Copied;
    Inline { at: Place } -> reply::Done;
    /// The flow that a call names.
    Flow { name: String } -> reply::CalledFlow;
    /// The library's shared flows, by title.
    Flows -> reply::Listing;
    Callers { id: String } -> reply::Listing;
    /// Stores a value that the page made and has the later steps use it, or no longer offers to.
    AnswerOffer { value: String, accept: bool } -> reply::Done;
    /// Takes a step's heal and new effect from the last replay into the test, or without `at` those of all steps.
    AcceptHeal { at: Option<Place> } -> reply::Done;
    /// Points a step, and every other on the same element, at one of the candidates in its last result.
    Repoint { at: Place, candidate: usize } -> reply::Done;
    /// With `edit`, the id that an edit's reply gave, only if that is still the latest edit.
    Undo { edit: Option<String> } -> reply::Done;
    Redo -> reply::Done;
    /// Keeps these steps until the browser closes, for any test to take. The values of secrets stay behind.
    CopySteps { places: Vec<Place> } -> reply::Done;
    PasteSteps { at: Place } -> reply::Edited;
    /// Gives the elements that were found anew to those of the offered tests that have these ids, and ends the offer.
    Repair { ids: Vec<String> } -> reply::Repaired;
    UndoRepair -> reply::Repaired;
    /// Takes the last run's verdict off the screen and the toolbar.
    DismissRun -> reply::Done;
    /// What an assertion could say about an element of the page in front, or without one about that page.
    Examine { element: Option<Box<Element>> } -> reply::Pointed;
    Pick { tab_id: Option<TabId> } -> reply::Pointed;
    CancelPick -> reply::Done;
    Highlight { tab_id: Option<TabId>, element: Box<Element> } -> reply::Done;
    Library {
        #[serde(default)]
        query: String,
        limit: Option<usize>,
    } -> reply::Listing;
    /// Every test with its last results.
    Overview -> reply::Overview;
    Runs { id: String } -> reply::Runs;
    Trace { id: String, at: Timestamp } -> reply::Trace;
    /// Adds tags to several tests, and takes others away.
    Tag { ids: Vec<String>, add: Vec<String>, remove: Vec<String> } -> reply::Done;
    /// Links the folder whose handle the sender has stored under this key.
    LinkFolder { key: String } -> reply::Done;
    /// The tests that are in the folder's files as they are leave the library.
    UnlinkFolder -> reply::Done;
    /// Reads what has changed in the folder, and writes what has changed in the library.
    SyncFolder -> reply::Done;
    ChooseEnvironment { name: Option<String> } -> reply::Done;
    /// Gives files to tests that were in the browser only.
    AddToFolder { ids: Vec<String> } -> reply::Done;
    /// Ends a conflict with the file as it was shown. The other side's version goes into the bin.
    ResolveConflict { path: String, file_hash: Option<String>, keep: Side } -> reply::Done;
    Read { id: Option<String> } -> reply::OneTest;
    /// Downloads a test's file with the uploads and baselines that go beside it.
    SaveTest { id: Option<String> } -> reply::Saved;
    Open { id: String } -> reply::Done;
    Label { id: String, title: String, tags: Vec<String> } -> reply::Done;
    Duplicate { id: String } -> reply::Copied;
    Delete { id: String } -> reply::Deleted;
    Undelete { id: String } -> reply::Done;
    /// The same for several tests. The callers are those that stay.
    DeleteAll { ids: Vec<String> } -> reply::Deleted;
    UndeleteAll { ids: Vec<String> } -> reply::Done;
    /// The deleted tests, the latest first.
    Bin { limit: Option<usize> } -> reply::Listing;
    EmptyBin -> reply::Done;
    /// The next part of a backup, after the test with this id.
    Backup { after: Option<String> } -> reply::BackupPart;
    Restore { text: String } -> reply::Restored;
    Dismiss -> reply::Done;
    Scan { tab_id: Option<TabId>, locators: Option<Ranking> } -> reply::Scanned;
    /// Writes a page object for `scan`, or else for a new scan of a tab. With `save`, downloads that.
    PageObject {
        scan: Option<Scanned>,
        tab_id: Option<TabId>,
        format: Option<Format>,
        #[serde(default)]
        save: bool,
    } -> reply::Delivered;
    /// Proposes a type and metadata for the current test, from its steps and from what this tab shows, if one is given.
    Classify { tab_id: Option<TabId> } -> reply::Classified;
    /// Takes a proposal into the current test, or without one dismisses what is proposed.
    Adopt { classification: Option<Box<Classification>> } -> reply::Done;
    /// The library's tests with these tags and types, and the duplicates among them.
    Suite(Selection) -> reply::SuiteListing;
    RunSuite {
        #[serde(flatten)]
        selection: Selection,
        #[serde(flatten)]
        options: RunOptions,
    } -> reply::SuiteReplayed;
    /// With `save`, downloads the files.
    ExportSuite {
        #[serde(flatten)]
        selection: Selection,
        format: Option<Format>,
        options: Option<Options>,
        #[serde(default)]
        save: bool,
    } -> reply::Delivered;
    /// The imported Robot Framework resource files. With a `name`, first imports `text` under it, or removes it.
    Resources { name: Option<String>, text: Option<String> } -> reply::ResourceList;
    /// Inserts a call of an imported keyword: at the end, or where the recording is, unless `at` says where.
    Pomer {
        keyword: String,
        resource: Option<String>,
        #[serde(default)]
        arguments: Vec<Argument>,
        at: Option<usize>,
    } -> reply::Inserted;
    /// Has the person pick an element for an argument of a call: the first empty one of the latest, unless told.
    PomerSelect { tab_id: Option<TabId>, at: Option<usize>, argument: Option<usize> } -> reply::Selected;
    Decide(Answer) -> reply::Decided;
    /// A card with all its lines, and its steps to edit.
    Card(CardQuery) -> reply::WholeCard;
    /// Outlines the element of a card's step.
    PointOut { id: String, session: Option<String>, at: usize } -> reply::Done;
    Share { tab_id: Option<TabId>, shared: bool } -> reply::Done;
    /// Takes back "this site, for this session".
    Revoke { origin: String } -> reply::Done;
    /// The tab in front, and all that is shared.
    Sharing -> reply::Shared;
    /// Takes back the last automatic work.
    UndoAgent(UndoRequest) -> reply::Undone;
    AbortTest -> reply::TestEnded;
    /// Tries the broker settings as they are stored.
    TestConnection -> reply::Connected;
    /// The whole log, or with `limit` its last entries that have every word of `query`.
    Audit {
        #[serde(default)]
        query: String,
        limit: Option<usize>,
    } -> reply::AuditLog;
    VerifyAudit -> reply::Verified;
    /// Text for a bug report.
    Diagnostics -> reply::BugReport;
    /// Removes the entries up to this one, which the person has saved.
    ArchiveAudit { through: Head } -> reply::Done;
    Transcript -> reply::Transcript;
    /// What the person types to the agent of a live session.
    Tell { session: String, content: String } -> reply::Done;
    Interrupt { session: String } -> reply::Done;
}
