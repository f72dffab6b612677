//! Test orchestration: one test at a time, the tabs that it owns, and the last ten results.

use super::wire::WireError;
use reenact_model::id::TabId;
use reenact_model::{Code, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const HISTORY: usize = 10;

/// The reply to ending or aborting a test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestEnded {
    pub test_id: String,
    pub status: EndStatus,
    pub cleanup: Cleanup,
    /// In milliseconds. Absent for an aborted test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndStatus {
    Ended,
    Aborted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cleanup {
    pub tabs_closed: Vec<TabId>,
    /// The test's tabs that are still open.
    pub orphans_detected: Vec<TabId>,
    pub cleanup_success: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    pub test_id: String,
    #[serde(default)]
    pub project_name: String,
    #[serde(default)]
    pub test_name: String,
    #[serde(default)]
    pub version: String,
    #[serde(default)]
    pub expected_tabs: u32,
    /// Milliseconds. At twice this, a `timeout_warning` is sent.
    pub expected_duration: Option<u32>,
    #[serde(default = "yes")]
    pub auto_cleanup: bool,
}

fn yes() -> bool {
    true
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Passed,
    Failed,
    Aborted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Active {
    pub start: Start,
    pub since: u64,
    pub tabs: Vec<TabId>,
    warned: bool,
    /// Set while its tabs are being closed.
    ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ending {
    outcome: Outcome,
    aborted: bool,
    /// The tabs that were open when it ended.
    tabs: Vec<TabId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Past {
    test_id: String,
    result: Outcome,
    duration: u64,
    timestamp: u64,
}

/// Times are milliseconds since the epoch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lifecycle {
    active: Option<Active>,
    /// Oldest first.
    history: Vec<Past>,
}

impl Active {
    fn facts(&self, now: u64) -> Value {
        let Start { test_id, project_name, test_name, expected_tabs, .. } = &self.start;
        json!({
            "testId": test_id, "projectName": project_name, "testName": test_name, "startTime": self.since,
            "elapsedTime": now.saturating_sub(self.since), "tabsCreated": self.tabs, "expectedTabs": expected_tabs,
        })
    }
}

impl Lifecycle {
    pub fn active(&self) -> Option<&Active> {
        self.active.as_ref()
    }

    pub fn start(&mut self, start: Start, now: u64) -> Result<Value, WireError> {
        if let Some(active) = &self.active {
            let message =
                format!("Test {} is still active. Call endTest() or abortTest() first.", active.start.test_id);
            return Err(
                WireError::from(Error::new(Code::TestAlreadyRunning, message)).with("activeTest", active.facts(now))
            );
        }
        let state = json!({ "activeTest": start.test_id, "tabsCreated": [], "startTime": now });
        let reply = json!({ "testId": start.test_id, "status": "started", "timestamp": now, "state": state });
        self.active = Some(Active { start, since: now, tabs: Vec::new(), warned: false, ending: None });
        Ok(reply)
    }

    pub fn status(&self, now: u64) -> Value {
        json!({ "activeTest": self.active.as_ref().map(|active| active.facts(now)), "history": self.history })
    }

    /// A tab joins the test if the agent opened it, or with `opener` if a tab of the test did.
    pub fn tab_opened(&mut self, tab: TabId, opener: Option<TabId>) {
        let joins = |active: &&mut Active| opener.is_none_or(|opener| active.tabs.contains(&opener));
        if let Some(active) = self.active.as_mut().filter(joins).filter(|active| !active.tabs.contains(&tab)) {
            active.tabs.push(tab);
        }
    }

    /// A tab has closed, or the person has taken it over.
    pub fn tab_left(&mut self, tab: TabId) {
        self.active.iter_mut().for_each(|active| active.tabs.retain(|own| *own != tab));
    }

    /// Ends the running test, and says which tabs to close. It is over once `cleaned_up` reports back.
    pub fn end(&mut self, id: &str, outcome: Outcome, aborted: bool) -> Result<Vec<TabId>, Error> {
        let active = match &mut self.active {
            Some(active) if active.start.test_id == id => active,
            Some(other) => {
                let message = format!("Test {id} is not running; {} is.", other.start.test_id);
                return Err(Error::new(Code::NoSuchTest, message));
            }
            None => return Err(Error::new(Code::NoSuchTest, format!("Test {id} is not running, nor is any other."))),
        };
        active.ending.get_or_insert(Ending { outcome, aborted, tabs: active.tabs.clone() });
        Ok(if aborted || active.start.auto_cleanup { active.tabs.clone() } else { Vec::new() })
    }

    /// Completes an ending, given the tabs that are open now.
    pub fn cleaned_up(&mut self, open: &[TabId], now: u64) -> Result<TestEnded, Error> {
        let ended = self.active.take_if(|active| active.ending.is_some());
        let Some(Active { start, since, ending: Some(ending), .. }) = ended else {
            return Err(Error::new(Code::NoSuchTest, "The test has already ended."));
        };
        let (orphans, closed): (Vec<TabId>, Vec<TabId>) = ending.tabs.iter().partition(|tab| open.contains(tab));
        let duration = now.saturating_sub(since);
        self.history.push(Past { test_id: start.test_id.clone(), result: ending.outcome, duration, timestamp: now });
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        Ok(TestEnded {
            test_id: start.test_id,
            status: if ending.aborted { EndStatus::Aborted } else { EndStatus::Ended },
            duration: (!ending.aborted).then_some(duration),
            warning: (!orphans.is_empty()).then(|| "Some resources were not properly cleaned up".into()),
            cleanup: Cleanup { cleanup_success: orphans.is_empty(), tabs_closed: closed, orphans_detected: orphans },
        })
    }

    /// The browser has restarted: the test's tabs are the person's now, under other ids.
    pub fn browser_restarted(&mut self, now: u64) {
        if let Some(id) = self.active.as_ref().map(|active| active.start.test_id.clone()) {
            _ = self.end(&id, Outcome::Aborted, true).and_then(|_| self.cleaned_up(&[], now));
        }
    }

    /// When the warning about a slow test is due.
    pub fn warning_due(&self) -> Option<u64> {
        let active = self.active.as_ref().filter(|active| !active.warned)?;
        Some(active.since + 2 * u64::from(active.start.expected_duration.filter(|ms| *ms > 0)?))
    }

    /// The fields of a `timeout_warning`, once.
    pub fn warning(&mut self, now: u64) -> Option<Value> {
        self.warning_due().filter(|due| now >= *due)?;
        let active = self.active.as_mut()?;
        active.warned = true;
        let (elapsed, expected) = (now - active.since, active.start.expected_duration?);
        Some(json!({
            "testId": active.start.test_id, "status": "timeout_warning",
            "message": format!("Test exceeded expected duration ({elapsed}ms > {expected}ms expected)"),
            "suggestion": "Consider calling abortTest() if test is hung",
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started(fields: Value) -> Lifecycle {
        let mut lifecycle = Lifecycle::default();
        lifecycle.start(serde_json::from_value(fields).unwrap(), 1000).unwrap();
        lifecycle
    }

    #[test]
    fn one_test_runs_at_a_time() {
        let mut lifecycle = started(json!({ "testId": "a" }));
        let second = lifecycle.start(serde_json::from_value(json!({ "testId": "b" })).unwrap(), 1500).unwrap_err();
        assert_eq!(
            (&json!(second)["code"], &json!(second)["activeTest"]["testId"]),
            (&json!("TEST_ALREADY_RUNNING"), &json!("a"))
        );
        assert!(lifecycle.end("b", Outcome::Passed, false).unwrap_err().message.contains("a is"));
    }

    #[test]
    fn it_closes_its_own_tabs_and_reports_those_that_stay() {
        let mut lifecycle = started(json!({ "testId": "a" }));
        for (tab, opener) in [(1, None), (2, Some(1)), (3, Some(9)), (4, None)] {
            lifecycle.tab_opened(TabId(tab), opener.map(TabId));
        }
        lifecycle.tab_left(TabId(4));
        assert_eq!(lifecycle.end("a", Outcome::Failed, false).unwrap(), [TabId(1), TabId(2)]);
        lifecycle.tab_left(TabId(1));
        let reply = json!(lifecycle.cleaned_up(&[TabId(2), TabId(3), TabId(4)], 1700).unwrap());
        assert_eq!(reply["cleanup"], json!({ "tabsClosed": [1], "orphansDetected": [2], "cleanupSuccess": false }));
        let past = json!({ "testId": "a", "result": "failed", "duration": 700, "timestamp": 1700 });
        assert_eq!(lifecycle.status(1800), json!({ "activeTest": null, "history": [past] }));
    }

    #[test]
    fn without_auto_cleanup_only_an_abort_closes_tabs() {
        let mut lifecycle = started(json!({ "testId": "a", "autoCleanup": false }));
        lifecycle.tab_opened(TabId(1), None);
        assert!(lifecycle.clone().end("a", Outcome::Passed, false).unwrap().is_empty());
        assert_eq!(lifecycle.end("a", Outcome::Aborted, true).unwrap(), [TabId(1)]);
    }

    #[test]
    fn it_warns_once_at_twice_the_expected_time_and_keeps_ten_results() {
        let mut lifecycle = started(json!({ "testId": "t0", "expectedDuration": 50 }));
        assert_eq!([1099, 1100, 1200].map(|now| lifecycle.warning(now).is_some()), [false, true, false]);
        for number in 1..=11 {
            lifecycle.browser_restarted(2000);
            lifecycle.start(serde_json::from_value(json!({ "testId": format!("t{number}") })).unwrap(), 2000).unwrap();
        }
        let history = lifecycle.status(2000)["history"].take();
        assert_eq!((history.as_array().unwrap().len(), &history[0]["testId"]), (10, &json!("t1")));
    }
}
