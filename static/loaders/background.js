// The wasm is embedded and started at once: Chrome wants the listeners added in the worker's first turn.
// Running out of stack or memory is no panic, and shows only as an error.
addEventListener('error', event => globalThis.reenactFailed(event.message));
boot();
