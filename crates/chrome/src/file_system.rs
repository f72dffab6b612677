//! A folder on the person's disk, through the File System Access API. Paths are from it, with `/` between their parts.

use crate::file::File;
use crate::{ChromeError, call_method, field, to_js};
use js_sys::{Promise, Reflect, Uint8Array};
use serde_json::json;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// Only IndexedDB can keep a handle.
const DATABASE: &str = "reenact";
const STORE: &str = "folders";

#[derive(Clone)]
pub struct Folder(JsValue);

pub struct Entry {
    pub name: String,
    handle: JsValue,
}

async fn invoke(object: &JsValue, method: &str, arguments: &[JsValue]) -> Result<JsValue, JsValue> {
    let started = call_method(object, method, arguments).map_err(|failure| JsValue::from(failure.0))?;
    JsFuture::from(Promise::resolve(&started)).await
}

/// `None` in the place of these exceptions.
fn unless<T>(names: &[&str], result: Result<T, JsValue>) -> Result<Option<T>, ChromeError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(thrown) if names.iter().any(|name| field(&thrown, "name") == *name) => Ok(None),
        Err(thrown) => Err(thrown.into()),
    }
}

fn unless_absent<T>(result: Result<T, JsValue>) -> Result<Option<T>, ChromeError> {
    unless(&["NotFoundError", "TypeMismatchError"], result)
}

/// Waits for an IndexedDB request or transaction, whose handler for success has this name.
async fn completion(operation: &JsValue, handler: &str) -> Result<(), ChromeError> {
    let ended = Promise::new(&mut |resolve, reject| {
        for (name, function) in [(handler, &resolve), ("onerror", &reject), ("onabort", &reject)] {
            _ = Reflect::set(operation, &name.into(), function);
        }
    });
    JsFuture::from(ended).await.map(drop).map_err(|_| field(operation, "error").into())
}

/// Calls one method of the store of handles, and returns its result once that is committed.
async fn in_store(method: &str, arguments: &[JsValue]) -> Result<JsValue, ChromeError> {
    let opening = call_method(&field(&js_sys::global(), "indexedDB"), "open", &[DATABASE.into()])?;
    let create = Closure::<dyn Fn(JsValue)>::new(|event| {
        _ = call_method(&field(&field(&event, "target"), "result"), "createObjectStore", &[STORE.into()]);
    });
    Reflect::set(&opening, &"onupgradeneeded".into(), create.as_ref())?;
    completion(&opening, "onsuccess").await?;
    let database = field(&opening, "result");
    let transaction = call_method(&database, "transaction", &[STORE.into(), "readwrite".into()])?;
    let request = call_method(&call_method(&transaction, "objectStore", &[STORE.into()])?, method, arguments)?;
    call_method(&database, "close", &[])?;
    completion(&transaction, "oncomplete").await.map(|()| field(&request, "result"))
}

fn for_writing() -> JsValue {
    to_js(&json!({ "mode": "readwrite" }))
}

impl Entry {
    pub fn as_folder(&self) -> Option<Folder> {
        (field(&self.handle, "kind") == "directory").then(|| Folder(self.handle.clone()))
    }

    pub async fn file(&self) -> Result<Option<File>, ChromeError> {
        unless_absent(invoke(&self.handle, "getFile", &[]).await.map(JsCast::unchecked_into))
    }
}

impl Folder {
    /// Has the person choose one, in a page and during a user gesture. `None` if they cancel.
    pub async fn pick() -> Result<Option<Self>, ChromeError> {
        unless(&["AbortError"], invoke(&js_sys::global(), "showDirectoryPicker", &[for_writing()]).await.map(Self))
    }

    pub async fn store(&self, key: &str) -> Result<(), ChromeError> {
        in_store("put", &[self.0.clone(), key.into()]).await.map(drop)
    }

    pub async fn stored(key: &str) -> Result<Option<Self>, ChromeError> {
        Ok(Some(in_store("get", &[key.into()]).await?).filter(JsValue::is_object).map(Self))
    }

    pub async fn forget(key: &str) -> Result<(), ChromeError> {
        in_store("delete", &[key.into()]).await.map(drop)
    }

    pub fn name(&self) -> String {
        field(&self.0, "name").as_string().unwrap_or_default()
    }

    pub async fn is_permitted(&self) -> Result<bool, ChromeError> {
        Ok(invoke(&self.0, "queryPermission", &[for_writing()]).await? == "granted")
    }

    /// Works only in a tab, during a user gesture.
    pub async fn request_permission(&self) -> Result<bool, ChromeError> {
        Ok(invoke(&self.0, "requestPermission", &[for_writing()]).await? == "granted")
    }

    /// It fails if the folder itself is gone.
    pub async fn entries(&self) -> Result<Vec<Entry>, ChromeError> {
        let (iterator, mut entries) = (call_method(&self.0, "values", &[])?, Vec::new());
        loop {
            let next = invoke(&iterator, "next", &[]).await?;
            if field(&next, "done").is_truthy() {
                return Ok(entries);
            }
            let handle = field(&next, "value");
            entries.push(Entry { name: field(&handle, "name").as_string().unwrap_or_default(), handle });
        }
    }

    async fn descend(&self, path: &str, create: bool) -> Result<JsValue, JsValue> {
        let mut handle = self.0.clone();
        for name in path.split('/').filter(|name| !name.is_empty()) {
            handle = invoke(&handle, "getDirectoryHandle", &[name.into(), to_js(&json!({ "create": create }))]).await?;
        }
        Ok(handle)
    }

    async fn file_handle(&self, path: &str, create: bool) -> Result<JsValue, JsValue> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let options = to_js(&json!({ "create": create }));
        invoke(&self.descend(folder, create).await?, "getFileHandle", &[name.into(), options]).await
    }

    pub async fn folder(&self, path: &str) -> Result<Option<Self>, ChromeError> {
        unless_absent(self.descend(path, false).await.map(Self))
    }

    pub async fn file(&self, path: &str) -> Result<Option<File>, ChromeError> {
        let file = async { invoke(&self.file_handle(path, false).await?, "getFile", &[]).await };
        unless_absent(file.await.map(JsCast::unchecked_into))
    }

    /// Chrome writes to a file beside it, which takes its place once it is whole.
    pub async fn write(&self, path: &str, content: &[u8]) -> Result<(), ChromeError> {
        let stream = invoke(&self.file_handle(path, true).await?, "createWritable", &[]).await?;
        invoke(&stream, "write", &[Uint8Array::from(content).into()]).await?;
        Ok(invoke(&stream, "close", &[]).await.map(drop)?)
    }

    pub async fn remove(&self, path: &str) -> Result<(), ChromeError> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let removal = async { invoke(&self.descend(folder, false).await?, "removeEntry", &[name.into()]).await };
        unless_absent(removal.await).map(drop)
    }
}
