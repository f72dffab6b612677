//! The packets that a client sends, in either version. `legacy` is 3.1.1.

use crate::{KEEP_ALIVE_S, Options, SESSION_S};
use mqtt_protocol_core::mqtt::packet::{
    MaximumPacketSize, Packet, Qos, ReceiveMaximum, SessionExpiryInterval, SubEntry, SubOpts, v3_1_1, v5_0,
};
use mqtt_protocol_core::mqtt::result_code::MqttError;

type Built = Result<Packet, MqttError>;

/// Well above the limit on a message, so that one that is too large can be refused by name, not dropped unseen.
const LARGEST_RECEIVED: u32 = 64 * 1024 * 1024;
const MOST_UNACKNOWLEDGED: u16 = 256;

/// The two versions' builders have the same methods and no common trait.
macro_rules! either {
    ($legacy:expr, $packet:ident, |$builder:ident| $build:expr) => {
        Ok(if $legacy {
            let $builder = v3_1_1::$packet::builder();
            $build.build()?.into()
        } else {
            let $builder = v5_0::$packet::builder();
            $build.build()?.into()
        })
    };
}

macro_rules! introduce {
    ($builder:expr, $options:ident) => {{
        let mut builder =
            $builder.client_id($options.client_id.as_str())?.clean_start($options.clean).keep_alive(KEEP_ALIVE_S);
        // A token may come without a name, which 3.1.1 does not allow.
        if let Some(name) = $options.username.as_deref().or($options.password.as_ref().map(|_| "")) {
            builder = builder.user_name(name)?;
        }
        if let Some(password) = &$options.password {
            builder = builder.password(password.as_bytes().to_vec())?;
        }
        if let Some((topic, payload)) = &$options.will {
            builder = builder.will_message(topic.as_str(), payload.as_bytes().to_vec(), Qos::AtLeastOnce, true)?;
        }
        builder
    }};
}

pub fn connect(options: &Options) -> Built {
    if options.legacy {
        return Ok(introduce!(v3_1_1::Connect::builder(), options).build()?.into());
    }
    let properties = vec![
        SessionExpiryInterval::new(SESSION_S)?.into(),
        MaximumPacketSize::new(LARGEST_RECEIVED)?.into(),
        ReceiveMaximum::new(MOST_UNACKNOWLEDGED)?.into(),
    ];
    Ok(introduce!(v5_0::Connect::builder(), options).props(properties).build()?.into())
}

pub fn subscribe(legacy: bool, topics: &[String], packet: u16) -> Built {
    // No Local and Retain As Published, which 3.1.1 lacks.
    let how = SubOpts::new().set_qos(Qos::AtLeastOnce).set_nl(!legacy).set_rap(!legacy);
    let entries = topics.iter().map(|topic| SubEntry::new(topic.as_str(), how)).collect::<Result<Vec<_>, _>>()?;
    either!(legacy, Subscribe, |builder| builder.packet_id(packet).entries(entries))
}

pub fn publish(legacy: bool, packet: u16, topic: &str, payload: &[u8], retain: bool) -> Built {
    either!(legacy, Publish, |builder| builder
        .topic_name(topic)?
        .qos(Qos::AtLeastOnce)
        .packet_id(packet)
        .retain(retain)
        .payload(payload))
}

pub fn acknowledge(legacy: bool, packet: u16) -> Built {
    either!(legacy, Puback, |builder| builder.packet_id(packet))
}

pub fn ping(legacy: bool) -> Built {
    either!(legacy, Pingreq, |builder| builder)
}

pub fn disconnect(legacy: bool) -> Built {
    either!(legacy, Disconnect, |builder| builder)
}
