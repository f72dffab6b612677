// What the build puts around the loaders.

/** The glue that wasm-bindgen generates. */
interface Glue {
  (options: { module_or_path: string | Promise<WebAssembly.Module> }): Promise<unknown>;
  initSync(options: { module: Uint8Array }): unknown;
  start(argument?: string): void;
  /** Makes all its callbacks do nothing from now on. */
  retire(): void;
}
declare const wasm_bindgen: Glue;
declare function makeGlue(): Glue;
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
declare var reenactFailed: (reason: string) => void;
declare var reenactModule: Promise<WebAssembly.Module> | undefined;
declare var reenactAnswers: Record<string, Promise<unknown>>;
declare var reenactStarted: boolean;
