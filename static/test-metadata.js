// Runs in the page's own world, the only one that sees this variable. Its value goes back as text.
(() => {
  try {
    return JSON.stringify(Reflect.get(window, 'testMetadata'));
  } catch {
    return null;
  }
})();
