// Prints the WebDriver capabilities with which wasm-pack starts Chromium.
const args = ['--disable-background-networking', '--window-size=1280,860', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
console.log(JSON.stringify({ 'goog:chromeOptions': { binary: process.env.CHROME, args } }));
