// What the build puts around the loaders.

/** The glue that wasm-bindgen generates. */
declare const wasm_bindgen: {
  (options: { module_or_path: string }): Promise<unknown>;
  initSync(options: { module: Uint8Array }): unknown;
  start(page?: string): void;
};
declare const WASM_BASE64: string;

interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array;
}

interface Stub {
  missed: Event[];
  forward?: (event: Event) => void;
  remove: () => void;
}

declare var reenactStub: Stub;
declare var reenactStarted: boolean;
