// Page objects from a recording and from a scan, as one suite under each real runner.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { writeFiles } from '../gauntlet/files.mjs';
import { runScripts } from '../gauntlet/runners/index.mjs';
import { exportSuite, WITH_PAGE_OBJECTS } from '../support/exports.mjs';
import { launch } from '../support/extension.mjs';
import { logIn, order, PASSWORD, startShop } from '../support/shop.mjs';

const [browser, shop] = await Promise.all([launch(), startShop()]);
after(() => shop.close());
const { test: recorded, page } = await browser.recordOn(`${shop.origin}/login`, async user => {
  await logIn(user);
  await order(user);
});
recorded.title = 'Order lamps';
recorded.assertions = [{ path: '//p[@role="status"]', assertionType: 'contains', expected: 'was placed' }];
await page.goto(`${shop.origin}/login`);
const tabId = await browser.tabOf(page);
const scanned = {};
for (const format of WITH_PAGE_OBJECTS) scanned[format] = (await browser.send({ operation: 'pageObject', tabId, format })).files;
await browser.close();

/** What a person writes to use the scanned page, in place of the steps of an exported test. */
const USES = {
  playwright: [`import { ShopPage } from './shop-page';\n$&`, /^import/m,
    `const shop = new ShopPage(page); await shop.open(); await shop.fillUser('lee'); await shop.fillPassword('x'); await shop.clickLogIn();`, /await page.reload\(\);/],
  'playwright-python': ['from shop_page import ShopPage\n$&', /^import/m,
    'shop = ShopPage(page); shop.open(); shop.fill_user("lee"); shop.fill_password("x"); shop.click_log_in()', /page.reload\(\)/],
  selenium: ['from shop_page import ShopPage\n$&', /^import/m,
    'shop = ShopPage(driver); shop.open(); shop.fill_user("lee"); shop.fill_password("x"); shop.click_log_in()', /driver.refresh\(\)/],
  robot: ['Resource    shop_page.resource\n$&', /^Test Setup/m,
    'Open On Shop Page\n    Fill User On Shop Page    lee\n    Fill Password On Shop Page    x\n    Click Log In On Shop Page', /Reload Page/],
};

for (const format of WITH_PAGE_OBJECTS) {
  test(`${format}: a recording is split into pages and a short test, and a scanned page can be used`, async () => {
    const refused = { title: 'Refused', base_url: shop.origin, steps: [{ action: 'reload' }], assertions: [{ path: '//p[@role="alert"]', assertionType: 'contains', expected: 'lee' }] };
    const { folder, files, scripts, warnings } = await exportSuite('pages', [recorded, refused], format, ['--page-objects']);
    assert.equal(warnings, '');
    assert.deepEqual(files.map(file => file.match(/^order.*\/(\w+).page\./)?.[1]).filter(Boolean), ['login', 'order']);
    const read = script => fs.readFileSync(path.join(folder, script), 'utf8');
    assert.doesNotMatch(read(scripts[0]), /Amount|amount|\/\/button/);
    const [imported, importsAt, calls, callsAt] = USES[format];
    writeFiles(folder, [...scanned[format], { name: scripts[1], content: read(scripts[1]).replace(importsAt, imported).replace(callsAt, calls) }]);

    shop.requests.length = 0;
    const outcomes = await runScripts(format, folder, scripts, { PASSWORD }, 10_000);
    assert.deepEqual(outcomes.map(({ error }) => error), ['', '']);
    assert.ok(outcomes.every(({ output = '' }) => !output.includes(PASSWORD)));
    assert.deepEqual(shop.requests.map(({ body }) => body).filter(Boolean), [`user=kim&password=${PASSWORD}`, 'amount=2&note=Blue', 'user=lee&password=x']);
  });
}
