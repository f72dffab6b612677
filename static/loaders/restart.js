// Starts a crate, and after a panic starts it afresh: nothing in a wasm instance can be trusted once it has trapped.
/* exported boot */
/** @param {string} [fault] What ended the instance before. */
function boot(fault, faults = 0) {
  const [glue, began] = [makeGlue(), Date.now()];
  glue.initSync({ module: Uint8Array.fromBase64(WASM_BASE64) });
  globalThis.reenactFailed = reason => {
    globalThis.reenactFailed = () => {};
    const inRow = Date.now() - began < 5000 ? faults + 1 : 0;
    setTimeout(() => {
      glue.retire();
      boot(reason, inRow);
    }, Math.min(4 ** inRow, 30_000));
  };
  glue.start(fault);
}
