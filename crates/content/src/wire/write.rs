//! From a typed value to a JavaScript one.

use super::Misfit;
use js_sys::{Array, Object, Reflect};
use reenact_chrome::with_string;
use serde::ser::{self, Impossible, Serialize};
use wasm_bindgen::prelude::*;

type Written = Result<JsValue, Misfit>;

impl ser::Error for Misfit {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self
    }
}

pub struct Writer;

/// An object or an array that is being filled.
pub struct Open {
    inner: JsValue,
    /// The variant that it is the content of.
    variant: Option<&'static str>,
    key: JsValue,
}

impl Open {
    fn new(inner: impl Into<JsValue>, variant: Option<&'static str>) -> Result<Self, Misfit> {
        Ok(Self { inner: inner.into(), variant, key: JsValue::UNDEFINED })
    }

    fn push(&self, value: Written) -> Result<(), Misfit> {
        value.map(|value| _ = self.inner.unchecked_ref::<Array>().push(&value))
    }

    fn set(&self, key: &JsValue, value: Written) -> Result<(), Misfit> {
        Reflect::set(&self.inner, key, &value?).map(drop).or(Err(Misfit))
    }

    fn put(&self, name: &str, value: Written) -> Result<(), Misfit> {
        with_string(name, |name| self.set(name, value))
    }

    fn close(self) -> Written {
        match self.variant {
            Some(variant) => tagged(variant, Ok(self.inner)),
            None => Ok(self.inner),
        }
    }
}

fn tagged(variant: &str, content: Written) -> Written {
    let outer = Open::new(Object::new(), None)?;
    outer.put(variant, content).map(|()| outer.inner)
}

macro_rules! methods {
    ($($method:ident($($argument:tt: $kind:ty),*) -> $result:ty = $body:expr,)*) => {$(
        fn $method(self, $($argument: $kind),*) -> Result<$result, Misfit> {
            $body
        }
    )*};
}

macro_rules! numbers {
    ($($method:ident: $kind:ty),*) => {
        methods! { $($method(number: $kind) -> JsValue = Ok((number as f64).into()),)* }
    };
}

type Name = &'static str;
type Unused = Impossible<JsValue, Misfit>;

impl ser::Serializer for Writer {
    type Ok = JsValue;
    type Error = Misfit;
    type SerializeSeq = Open;
    type SerializeTuple = Open;
    type SerializeTupleStruct = Unused;
    type SerializeTupleVariant = Unused;
    type SerializeMap = Open;
    type SerializeStruct = Open;
    type SerializeStructVariant = Open;

    numbers!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_f32: f32);
    numbers!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);

    methods! {
        serialize_bool(flag: bool) -> JsValue = Ok(flag.into()),
        serialize_f64(number: f64) -> JsValue = Ok(number.into()),
        serialize_char(sign: char) -> JsValue = Ok(String::from(sign).into()),
        serialize_str(text: &str) -> JsValue = Ok(text.into()),
        serialize_bytes(_: &[u8]) -> JsValue = Err(Misfit),
        serialize_none() -> JsValue = Ok(JsValue::NULL),
        serialize_unit() -> JsValue = Ok(JsValue::NULL),
        serialize_unit_struct(_: Name) -> JsValue = Ok(JsValue::NULL),
        serialize_unit_variant(_: Name, _: u32, variant: Name) -> JsValue = Ok(variant.into()),
        serialize_seq(_: Option<usize>) -> Open = Open::new(Array::new(), None),
        serialize_tuple(_: usize) -> Open = Open::new(Array::new(), None),
        serialize_tuple_struct(_: Name, _: usize) -> Unused = Err(Misfit),
        serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) -> Unused = Err(Misfit),
        serialize_map(_: Option<usize>) -> Open = Open::new(Object::new(), None),
        serialize_struct(_: Name, _: usize) -> Open = Open::new(Object::new(), None),
        serialize_struct_variant(_: Name, _: u32, variant: Name, _: usize) -> Open =
            Open::new(Object::new(), Some(variant)),
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: Name, _: u32, variant: Name, value: &T) -> Written {
        tagged(variant, value.serialize(self))
    }
}

macro_rules! fill {
    ($($kind:ident { $($method:item)* })*) => {$(
        impl ser::$kind for Open {
            type Ok = JsValue;
            type Error = Misfit;

            $($method)*

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

fill! {
    SerializeSeq {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
            self.push(value.serialize(Writer))
        }
    }
    SerializeTuple {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
            self.push(value.serialize(Writer))
        }
    }
    SerializeMap {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Misfit> {
            key.serialize(Writer).map(|key| self.key = key)
        }

        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
            self.set(&self.key, value.serialize(Writer))
        }
    }
    SerializeStruct {
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Misfit> {
            self.put(name, value.serialize(Writer))
        }
    }
    SerializeStructVariant {
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Misfit> {
            self.put(name, value.serialize(Writer))
        }
    }
}
