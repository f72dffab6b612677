//! What comes from a broker: its packets, and the agents' messages in them.

use crate::files::keep;
use crate::{NOW, stored};
use reenact_agent::card::{Answer, Verdict};
use reenact_agent::gate::TabFacts;
use reenact_agent::parts::Joiner;
use reenact_agent::policy::Policy;
use reenact_agent::proposal::{self, Request, Route};
use reenact_agent::scheduler::{Effect, Next, Scheduler, World};
use reenact_agent::wire::Report;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Error, Test};
use reenact_mqtt::{Event, Link, Options};
use serde_json::json;

/// The first byte chooses the version, and how many bytes arrive at a time. The rest is what the broker sends.
pub fn packets(bytes: &[u8]) {
    let Some((first, bytes)) = bytes.split_first() else { return };
    let subscriptions = vec!["a/control".into(), "a/live/+/in".into()];
    let options = Options { client_id: "a".into(), legacy: first & 1 == 1, subscriptions, ..Options::default() };
    let mut link = Link::new(options, NOW.0);
    for (at, piece) in (0u32..).zip(bytes.chunks(usize::from(first >> 1) + 1)) {
        let now = NOW.0 + f64::from(at) * 1000.0;
        link.receive(piece, now);
        link.tick(now);
        if link.can_publish() {
            link.publish("a/actions", b"{}", false);
        }
        while let Some(event) = link.next_event() {
            match event {
                Event::Message(message) => message.packet.into_iter().for_each(|packet| link.acknowledge(packet)),
                Event::Ready => assert!(link.is_accepted(), "ready, though the broker has not accepted"),
                Event::Ended(_) => return assert!(!link.can_publish(), "it has ended, and would still publish"),
                Event::Write(_) | Event::Published(..) => {}
            }
        }
    }
    link.disconnect();
}

fn settle(scheduler: &mut Scheduler, world: &World<'_>) {
    for next in scheduler.advance(world) {
        match next {
            Next::Run(job_id, _) => scheduler.finish(job_id, Report::of(Ok::<_, Error>(json!({}))), &[]),
            Next::Load(job_id, _) => scheduler.loaded(job_id, Ok(Test::default())),
            Next::Link(job_id, test) => scheduler.loaded(job_id, Ok(*test)),
        }
    }
    for effect in scheduler.take_effects() {
        match effect {
            Effect::Preview(job_id) => scheduler.previewed(job_id, Vec::new(), Vec::new()),
            Effect::Store(job_id) => drop(scheduler.job(job_id).map(stored)),
            _ => {}
        }
    }
}

/// A message on each line, through the policy to a card, which the person saves as a test and accepts.
pub fn payloads(bytes: &[u8]) {
    let policy = json!({ "mode": "automatic", "allowed_origins": ["http://app.test"] });
    let policy: Policy = serde_json::from_value(policy).expect("a policy");
    let tabs = [(1, "http://app.test/"), (2, "https://bank.test/")];
    let tabs = tabs.map(|(id, url)| TabFacts { id: TabId(id), url: url.into(), title: "Page".into() });
    let world = World { now: NOW, policy: &policy, tabs: &tabs, front: Some((TabId(1), Timestamp::EPOCH)), busy: &[] };
    let (mut joiner, mut scheduler) = (Joiner::default(), Scheduler::default());
    for payload in bytes.split(|byte| *byte == b'\n') {
        let Ok(Some(message)) = joiner.take(payload.to_vec()) else { continue };
        match proposal::read(&message, false, NOW) {
            Ok(Request::Propose(proposal)) => {
                let known = scheduler.receipt(&proposal.route);
                scheduler.submit(*proposal, message.len(), known.as_ref());
            }
            Ok(Request::Cancel(id)) => scheduler.cancel(&Route { id, session: None }),
            Ok(Request::Ignore) | Err(_) => {}
        }
        settle(&mut scheduler, &world);
    }
    for card in scheduler.views(&policy) {
        let answer = Answer::new(&card.id, None, Verdict::Accept);
        scheduler.as_test(&answer, &policy).iter().for_each(keep);
        scheduler.answer(answer, None, &policy).expect("a card that is shown can be accepted");
    }
    settle(&mut scheduler, &world);
}
