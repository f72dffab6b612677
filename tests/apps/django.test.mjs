// Django admin: a related-object popup, and a recording that outlives three major versions.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { PASSWORD, deleteFromList, logIn, reach, startDjango } from '../support/django.mjs';
import { suite } from '../support/suite.mjs';

const { browser } = await suite();
const [old, current] = await Promise.all([startDjango(process.env.OLD_DJANGO, 'django-2.2'), startDjango(process.env.PYTHON_TOOLS, 'django-5.2')]);
after(() => [old, current].forEach(django => django.close()));

test('a group is added through the related-object popup', async () => {
  const { test: recorded } = await browser.recordOn(`${current.origin}/admin/auth/user/`, async user => {
    await logIn(user);
    await user.click('a:text-is("ada")');
    await user.page.locator('#add_id_groups').scrollIntoViewIfNeeded();
    const popup = await user.openTab('#add_id_groups');
    await popup.fill('#id_name', 'Night shift');
    await reach(popup, '[name=_save]');
    await user.page.locator('#id_groups_to option').waitFor();
    await user.click('#id_groups_from >> text=Billing', { count: 2 });
    await reach(user, '[name=_save]');
    await user.page.getByText('was changed successfully').waitFor();
  });
  assert.deepEqual(current.users().ada.groups.sort(), ['Billing', 'Night shift']);
  current.reset();
  await browser.closeTabs();
  await browser.pass(recorded, { clearSession: true });
  assert.deepEqual(current.users().ada.groups.sort(), ['Billing', 'Night shift']);
  current.reset();
});

test("a flow recorded on 2.2, with a row's checkbox and the action menu, replays on 5.2", async () => {
  const { test: recorded } = await browser.recordOn(`${old.origin}/admin/`, async user => {
    await logIn(user);
    await user.click('a:text-is("Users")');
    await user.click('a:text-is("ben")');
    await user.fill('#id_first_name', 'Benjamin');
    await reach(user, '[name=_save]');
    await deleteFromList(user, 'cleo');
  });
  await browser.closeTabs();
  await browser.pass({ ...recorded, base_url: current.origin }, { clearSession: true, variables: { PASSWORD } });
  const users = current.users();
  assert.deepEqual([users.ben.first_name, users.cleo, Object.keys(users).length], ['Benjamin', undefined, 12]);
});
