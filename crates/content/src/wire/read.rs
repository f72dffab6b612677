//! From a JavaScript value to a typed one.

use super::Misfit;
use js_sys::{Array, Object};
use reenact_chrome::field;
use serde::de::{self, DeserializeSeed, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use std::fmt::Display;
use wasm_bindgen::prelude::*;

/// Each of these would otherwise put its message together first.
impl de::Error for Misfit {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }

    fn invalid_type(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self
    }

    fn invalid_value(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self
    }

    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        Self
    }
}

pub struct Reader(pub JsValue);

impl Reader {
    fn whole<T: TryFrom<i64>>(self) -> Result<T, Misfit> {
        let number = self.0.as_f64().filter(|number| number.fract() == 0.0).ok_or(Misfit)?;
        T::try_from(number as i64).or(Err(Misfit))
    }

    fn items(self) -> Result<Items, Misfit> {
        Ok(Items { list: self.0.dyn_into().or(Err(Misfit))?, at: 0 })
    }

    fn fields(self, names: &'static [&'static str]) -> Result<Fields, Misfit> {
        self.0.is_object().then(|| Fields { object: self.0, names: names.iter() }).ok_or(Misfit)
    }

    /// Each key, and then its value.
    fn entries(self) -> Result<Items, Misfit> {
        let object = self.0.is_object().then(|| self.0.unchecked_ref::<Object>()).ok_or(Misfit)?;
        Ok(Items { list: Object::entries(object).flat(1), at: 0 })
    }

    /// A variant is its name, or an object with that as its one key.
    fn variant(self, names: &[&str]) -> Result<Variant, Misfit> {
        let (name, content) = match self.0.as_string() {
            Some(name) => (name, JsValue::UNDEFINED),
            None => {
                let entry = self.entries()?.list;
                (entry.get(0).as_string().ok_or(Misfit)?, entry.get(1))
            }
        };
        Ok(Variant { index: names.iter().position(|known| *known == name).ok_or(Misfit)? as u32, content })
    }
}

macro_rules! methods {
    ($reader:ident, $visitor:ident; $($method:ident($($argument:tt: $kind:ty),*) => $body:expr,)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $kind,)* $visitor: V) -> Result<V::Value, Misfit> {
            let $reader = self;
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader {
    type Error = Misfit;

    methods! { reader, visitor;
        deserialize_bool() => visitor.visit_bool(reader.0.as_bool().ok_or(Misfit)?),
        deserialize_u8() => visitor.visit_u8(reader.whole()?),
        deserialize_u16() => visitor.visit_u16(reader.whole()?),
        deserialize_u32() => visitor.visit_u32(reader.whole()?),
        deserialize_u64() => visitor.visit_u64(reader.whole()?),
        deserialize_i32() => visitor.visit_i32(reader.whole()?),
        deserialize_f64() => visitor.visit_f64(reader.0.as_f64().ok_or(Misfit)?),
        deserialize_string() => visitor.visit_string(reader.0.as_string().ok_or(Misfit)?),
        deserialize_option() => if reader.0.is_null() { visitor.visit_none() } else { visitor.visit_some(reader) },
        deserialize_seq() => visitor.visit_seq(reader.items()?),
        deserialize_tuple(_: usize) => visitor.visit_seq(reader.items()?),
        deserialize_map() => visitor.visit_map(reader.entries()?),
        deserialize_struct(_: &'static str, names: &'static [&'static str]) => visitor.visit_seq(reader.fields(names)?),
        deserialize_enum(_: &'static str, names: &'static [&'static str]) => visitor.visit_enum(reader.variant(names)?),
        deserialize_newtype_struct(_: &'static str) => visitor.visit_newtype_struct(reader),
        // No message leaves a type open, but for a text that may be a list of them.
        deserialize_any() => match reader.0.as_string() {
            Some(text) => visitor.visit_string(text),
            None => visitor.visit_seq(reader.items()?),
        },
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i64 f32 char str bytes byte_buf unit unit_struct tuple_struct identifier
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Items {
    list: Array,
    at: u32,
}

impl Items {
    fn next(&mut self) -> Option<Reader> {
        self.at += 1;
        (self.at <= self.list.length()).then(|| Reader(self.list.get(self.at - 1)))
    }
}

impl<'de> de::SeqAccess<'de> for Items {
    type Error = Misfit;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Misfit> {
        self.next().map(|item| seed.deserialize(item)).transpose()
    }
}

impl<'de> de::MapAccess<'de> for Items {
    type Error = Misfit;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Misfit> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Misfit> {
        seed.deserialize(self.next().ok_or(Misfit)?)
    }
}

/// A struct's fields in the order of their declaration. One that is left out must have a default.
struct Fields {
    object: JsValue,
    names: std::slice::Iter<'static, &'static str>,
}

impl Fields {
    fn next(&mut self) -> Option<Reader> {
        Some(Reader(field(&self.object, self.names.next()?))).filter(|value| !value.0.is_undefined())
    }
}

impl<'de> de::SeqAccess<'de> for Fields {
    type Error = Misfit;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Misfit> {
        self.next().map(|value| seed.deserialize(value)).transpose()
    }
}

struct Variant {
    index: u32,
    content: JsValue,
}

impl<'de> de::EnumAccess<'de> for Variant {
    type Error = Misfit;
    type Variant = Reader;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Reader), Misfit> {
        Ok((seed.deserialize(IntoDeserializer::<Misfit>::into_deserializer(self.index))?, Reader(self.content)))
    }
}

impl<'de> de::VariantAccess<'de> for Reader {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Misfit> {
        seed.deserialize(self)
    }

    methods! { reader, visitor;
        tuple_variant(_: usize) => visitor.visit_seq(reader.items()?),
        struct_variant(names: &'static [&'static str]) => visitor.visit_seq(reader.fields(names)?),
    }
}
