// Which control of an old release is which of the new one. Model-labelled, from lists of both pages' controls, before any
// of them was healed.
//
// Each page has the part that is measured, then its labels. A label is a selector for each release, whose matches are the
// same controls in order. One selector serves both, and with `null` the controls have gone. The first label to match counts.
const chooser = field => [
  `#id_${field}_input, #id_${field}_from, #id_${field}_to`,
  ...['add_all', 'add', 'remove', 'remove_all'].map(command => [`#id_${field}_${command}_link`, `#id_${field}_${command}`]),
];
const submitRow = ['.submit-row input', '.deletelink', '.historylink'];
const sidebar = (old, current = old) => [`.sidebar-menu a:has-text("${old}")`, `.nav-sidebar a:has-text("${current}")`];

export const LABELS = {
  'Django admin 2.2 to 5.2': {
    login: ['body', '#site-name a', 'form input'],
    home: ['body', '#site-name a', ['#user-tools a', '#user-tools a, #logout-form button'], '#content-main a'],
    users: ['#content, .breadcrumbs', '.breadcrumbs a', '.object-tools a', '#changelist-search input', '#changelist-filter li a', '#changelist-form :is(a, input, select, button)'],
    user: [
      '#content',
      ...submitRow,
      ['.field-password .help a', '#id_password a'],
      ...chooser('groups'),
      ...chooser('user_permissions'),
      '#add_id_groups',
      '.datetimeshortcuts a',
      '#content fieldset input[name]',
    ],
    group: ['#content', ...submitRow, '#id_name', ...chooser('permissions')],
    password: ['#content', '#content input'],
  },
  'Node-RED 1.3 to 4': {
    editor: [
      'body',
      '#red-ui-header a',
      'a.red-ui-tab-label',
      '.red-ui-tabs-add a',
      'rect.red-ui-flow-node',
      '#red-ui-view-navigate, [id^=red-ui-view-zoom]',
      '.red-ui-searchBox-input, .red-ui-searchBox-opts',
      '.red-ui-palette-header',
      ['.red-ui-palette-node', '.red-ui-palette-node:not([data-palette-type="link call"])'],
      '#red-ui-palette .red-ui-footer-button',
      ['#red-ui-tab-context-link-button', null],
      '.red-ui-tab-link-buttons a',
      '.red-ui-info-outline-item-control-disable',
      '.red-ui-info-header button:has(.fa-search)',
      '.red-ui-help-tips-buttons a',
    ],
    menu: ['#red-ui-header-button-sidemenu-submenu', ['[id^=menu-item]', '[id^=menu-item]:not(#menu-item-edit-menu, #menu-item-arrange-menu)']],
    node: [
      '.red-ui-tray',
      '.red-ui-tray-toolbar button',
      '.red-ui-tray .red-ui-tabs a',
      '.red-ui-toggleButton',
      '#dialog-form :is(a, button, input, select):not(#node-inject-test-inject-button)',
    ],
  },
  'Swagger UI 3.25 to 5': {
    list: ['.opblock-tag-section:has([data-tag=guest], [data-tag=room])', '.expand-operation', '.opblock-summary-method', '.opblock-summary-description'],
    operation: ['.opblock-body', '.opblock-body :is(button, input)'],
  },
  'AdminLTE 2 to 3': {
    login: ['body', 'a, button, input'],
    register: ['body', 'a, button, input'],
    invoice: [
      'body',
      ['.logo', '.brand-link'],
      ['.sidebar-toggle', '[data-widget=pushmenu]'],
      ['.messages-menu > a, .notifications-menu > a', '.main-header .dropdown > a'],
      ['.tasks-menu > a, .user-panel a', null],
      ['.user-menu > a', '.user-panel a'],
      ['[data-toggle=control-sidebar]', '[data-widget=control-sidebar]'],
      ['.sidebar-form :is(input, button)', '.sidebar .input-group :is(input, button)'],
      ...['Dashboard', 'Layout Options', 'Widgets', 'Charts', 'UI Elements', 'Forms', 'Tables', 'Calendar', 'Mailbox'].map(name => sidebar(name)),
      ...['Invoice', 'Profile', 'Documentation', 'Important', 'Warning', 'Information'].map(name => sidebar(name)),
      sidebar('Examples', 'Pages'),
      ['.sidebar-menu a', null],
      '.breadcrumb a:has-text("Home")',
      ['.breadcrumb a', null],
      '.invoice :is(a, button)',
      '.main-footer a',
    ],
    profile: ['section.content', 'section.content :is(a, button, input)'],
    'read-mail': [
      'section.content',
      ['.col-md-3 > a', null],
      'button:has(.fa-minus)',
      '.col-md-3 .nav a',
      '.col-md-9 :is(a, button)',
    ],
  },
};
