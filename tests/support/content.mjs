// Talks to the real content script of a page, as the background does.
export async function contentScript(browser, page, file = 'content.js') {
  const tabId = await browser.tabOf(page);
  const ranking = (await browser.send({ operation: 'settings' })).settings.locators;
  await browser.control.evaluate(([tab, name]) => chrome.scripting.executeScript({ target: { tabId: tab }, files: [name] }), [tabId, file]);
  const ask = request => browser.control.evaluate(([tab, message]) => chrome.tabs.sendMessage(tab, message, { frameId: 0 }), [tabId, request]);
  const seek = element => ask({ seek: { element, need: 'attached', heal: true, patience_ms: 0, ranking } });
  return {
    ask,
    seek,
    /** `css` has one selector for the document and one for each shadow root on the way. */
    async describe(...css) {
      const held = await seek({ target: { locators: [{ by: 'position', css }] } });
      if (held.Err) throw new Error(held.Err.message);
      return (await ask({ describe: ranking })).Ok;
    },
  };
}
