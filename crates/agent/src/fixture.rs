//! A page for an orchestrated test: its identity in meta tags and `window.testMetadata`, and on a banner.

use reenact_model::text::escape_markup;
use serde::Serialize;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub project_name: String,
    pub test_name: String,
    pub test_id: String,
    pub version: String,
}

const STYLE: &str = "body { margin: 0; font-family: system-ui, sans-serif }
      #test-banner { position: sticky; top: 0; display: flex; align-items: center; justify-content: space-between;
        padding: 12px 20px; background: #4338ca; color: white }
      #test-banner small { display: block }
      #test-status { padding: 4px 12px; border-radius: 12px; background: #312e81; font-size: 12px }
      #test-status.passed { background: #166534 }
      #test-status.failed { background: #991b1b }
      main { padding: 20px }";

pub fn page(identity: &Identity) -> String {
    let Identity { project_name, test_name, test_id, version } = identity;
    let [project, name, id, version] = [project_name, test_name, test_id, version].map(|text| escape_markup(text));
    // In a script, only the absence of `<` keeps text from ending it.
    let metadata = serde_json::to_string(identity).unwrap_or_default().replace('<', "\\u003c");
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="UTF-8">
    <title>Test: {name}</title>
    <meta name="test-project" content="{project}">
    <meta name="test-id" content="{id}">
    <meta name="test-version" content="{version}">
    <meta name="test-name" content="{name}">
    <style>
      {STYLE}
    </style>
  </head>
  <body>
    <header id="test-banner">
      <div><strong>{project} Test Suite</strong><small>{name} (ID: {id}) • v{version}</small></div>
      <div id="test-status" role="status">RUNNING</div>
    </header>
    <main>
      <!-- The test's own content goes here. -->
    </main>
    <script>
      window.testMetadata = {{ ...{metadata}, startTime: Date.now(), status: 'running' }};
      window.updateTestStatus = status => {{
        const known = ['passed', 'failed'].includes(status) ? status : 'running';
        Object.assign(document.getElementById('test-status'), {{ className: known, textContent: known.toUpperCase() }});
        window.testMetadata.status = status;
      }};
    </script>
  </body>
</html>
"#
    )
}
