// One function for each command. index.d.ts has their types, and docs/live.md the rest.
'use strict';
const { ReenactError, Session } = require('./session.js');

/** @typedef {typeof import('./index.d.ts')} Client */

const session = new Session();

exports.ReenactError = ReenactError;
/** @type {Client['call']} */
exports.call = (name, args) => session.call(name, args);
/** @type {Client['startTest']} */
exports.startTest = test => session.call('startTest', test);
/** @type {Client['endTest']} */
exports.endTest = (testId, outcome) => session.call('endTest', { ...outcome, testId });
/** @type {Client['abortTest']} */
exports.abortTest = (testId, options) => session.call('abortTest', { ...options, testId });
/** @type {Client['getTestStatus']} */
exports.getTestStatus = () => session.call('getTestStatus');
/** @type {Client['verifyCleanup']} */
exports.verifyCleanup = options => session.call('verifyCleanup', options);
/** @type {Client['openUrl']} */
exports.openUrl = (url, options) => session.call('openUrl', { ...options, url });
/** @type {Client['reloadTab']} */
exports.reloadTab = tabId => session.call('reloadTab', { tabId });
/** @type {Client['closeTab']} */
exports.closeTab = tabId => session.call('closeTab', { tabId });
/** @type {Client['getPageMetadata']} */
exports.getPageMetadata = tabId => session.call('getPageMetadata', { tabId });
/** @type {Client['captureScreenshot']} */
exports.captureScreenshot = (tabId, options) => session.call('captureScreenshot', { ...options, tabId });
/** @type {Client['snapshot']} */
exports.snapshot = (tabId, options) => session.call('snapshot', { ...options, tabId });
