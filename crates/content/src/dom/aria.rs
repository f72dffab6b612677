//! ARIA roles, as HTML implies them or the page states them.

use super::Node;

/// The elements that have each role without saying so. The first entry that matches wins.
const IMPLIED: [(&str, &str); 27] = [
    ("button", "button, input:is([type=button i], [type=submit i], [type=reset i], [type=image i])"),
    ("link", "a[href], area[href]"),
    ("checkbox", "input[type=checkbox i]"),
    ("radio", "input[type=radio i]"),
    ("slider", "input[type=range i]"),
    ("spinbutton", "input[type=number i]"),
    ("listbox", "select[multiple], select[size]:not([size='0'], [size='1'])"),
    (
        "combobox",
        "select, input[list]:is(:not([type]), [type=text i], [type=search i], [type=email i], [type=url i], [type=tel i])",
    ),
    ("searchbox", "input[type=search i]"),
    (
        "textbox",
        "textarea, input:is(:not([type]), [type=''], [type=text i], [type=email i], [type=url i], [type=tel i])",
    ),
    ("option", "option"),
    ("heading", "h1, h2, h3, h4, h5, h6"),
    ("img", "img:not([alt=''])"),
    ("row", "tr"),
    ("listitem", "li"),
    ("list", "ul, ol, menu"),
    ("table", "table"),
    ("dialog", "dialog"),
    ("navigation", "nav"),
    ("main", "main"),
    ("complementary", "aside"),
    ("article", "article"),
    ("group", "fieldset, details"),
    ("form", "form:is([aria-label], [aria-labelledby])"),
    ("region", "section:is([aria-label], [aria-labelledby])"),
    ("status", "output"),
    ("progressbar", "progress"),
];

/// The other roles that a page may state. One that is not here is no use in a locator.
const STATED: [&str; 23] = [
    "alert",
    "alertdialog",
    "application",
    "banner",
    "cell",
    "columnheader",
    "contentinfo",
    "grid",
    "gridcell",
    "menu",
    "menubar",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "radiogroup",
    "search",
    "switch",
    "tab",
    "tabpanel",
    "toolbar",
    "tooltip",
    "tree",
    "treeitem",
];

/// What a click on anything inside is a click on.
pub const CONTROLS: &str = "a[href], button, input, select, textarea, summary, label, [role=button], [role=link], \
    [role=checkbox], [role=radio], [role=switch], [role=slider], [role^=menuitem]";

/// Controls whose icons, such as a tab's close button, may do something else than their text.
pub const COMPOUND_CONTROLS: &str = "[role=tab], [role=option], [role=treeitem], [role=combobox]";

/// Parts of a control that say in their markup that they do something of their own.
const ACTIVE_PARTS: &str = "[onclick], [class*=close i], [class*=deleteIcon], [class*=clear i], [class*=dismiss i]";

/// Boxes that may hold the list that they open.
pub const OPENERS: &str = "[role=combobox], [aria-haspopup], [role=menu][aria-expanded], [role=listbox][aria-expanded]";

pub const ROWS: &str = "tr, li, article, [role=row], [role=listitem], [role=article]";

/// A selector for at least all elements with this role.
pub fn selector(role: &str) -> String {
    let stated = format!("[role~={}]", reenact_model::locator::selector::css_string(role));
    match IMPLIED.iter().find(|(implied, _)| *implied == role) {
        Some((_, css)) => format!(":is({css}, {stated})"),
        None => stated,
    }
}

/// A selector for at least the elements that have this role and do not match `css`.
pub fn others_with_role(role: &str, css: &str) -> String {
    let all = match role {
        // The commonest case, and the cheapest for the browser to search for.
        _ if IMPLIED.contains(&(role, css)) => format!("[role~={role}]"),
        // HTML implies these in some places only, which is why `IMPLIED` leaves them out.
        "banner" => ":is(header, [role~=banner])".into(),
        "contentinfo" => ":is(footer, [role~=contentinfo])".into(),
        "search" => ":is(search, [role~=search])".into(),
        "cell" | "gridcell" | "columnheader" => format!(":is(td, th, [role~={role}])"),
        _ => selector(role),
    };
    format!("{all}:not({css})")
}

pub fn is_named_by_content(role: &str) -> bool {
    let roles = ["button", "cell", "checkbox", "columnheader", "gridcell", "heading", "link", "option", "radio", "row"];
    roles.contains(&role) || role.starts_with("menuitem") || ["switch", "tab", "tooltip", "treeitem"].contains(&role)
}

/// Whether two elements with this role are best told apart by a name.
pub fn is_structure(role: &str) -> bool {
    matches!(role, "row" | "listitem" | "cell" | "gridcell")
}

impl Node {
    /// Empty if it has none that a locator can use.
    pub fn role(&self) -> String {
        let known = |role: &&str| STATED.contains(role) || IMPLIED.iter().any(|(implied, _)| implied == role);
        if let Some(stated) = self.attribute("role") {
            return stated.split_whitespace().next().filter(known).unwrap_or_default().to_owned();
        }
        let tag = self.tag();
        let implied = IMPLIED.iter().find(|(_, css)| css.contains(tag.as_str()) && self.matches(css));
        match implied.map(|(role, _)| *role) {
            // Its `list` names no datalist.
            Some("combobox") if tag == "input" && self.node_property("list").is_none() => {
                if self.input_type() == "search" { "searchbox" } else { "textbox" }.to_owned()
            }
            role => role.unwrap_or_default().to_owned(),
        }
    }

    pub fn is_aria_hidden(&self) -> bool {
        self.closest("[aria-hidden=true]").is_some()
    }

    /// The icon that this is in, if that may do something else than the control's text, as a chip's cross does.
    fn active_part_of(&self, control: &Self) -> Option<Self> {
        let is_wordless = |part: &Self| String::from(part.raw_text().trim()).chars().all(|c| !c.is_alphanumeric());
        let inside = || self.drawn_lineage().take_while(|outer| outer != control && is_wordless(outer));
        let is_chip = control.matches("[role=button]:not(button, a, [aria-haspopup], [aria-expanded])");
        let icon = || inside().filter(|part| is_chip && part.matches("svg, i, img")).last();
        let part = inside().filter(|part| part.matches(ACTIVE_PARTS)).last().or_else(icon)?;
        (!is_wordless(control)).then_some(part)
    }

    /// The control that a click on this element operates, or else the element itself.
    pub fn operated(&self) -> Self {
        if let Some(editor) = self.editor() {
            return editor;
        }
        let has_text = || !String::from(self.raw_text().trim()).is_empty() || self.tag() == "slot";
        let control =
            self.drawn_lineage().take(12).find(|outer| outer.matches(CONTROLS) || outer.matches(COMPOUND_CONTROLS));
        let control = control.filter(|control| control.matches(CONTROLS) || has_text());
        if let Some(part) = control.as_ref().and_then(|control| self.active_part_of(control)) {
            return part;
        }
        // The strokes of an icon are not things of their own; the shapes of a diagram are.
        let icon = || self.closest("svg").filter(|svg| svg.rect().width <= 64.0 && svg.rect().height <= 64.0);
        // Unless the icon is all that shows of a box that opens a menu.
        let opener = |svg: &Self| {
            let is_all = |opener: &Self| {
                opener.inner_text().trim().is_empty()
                    && opener.query("svg").all(|other| other == *svg || !other.is_rendered())
            };
            svg.drawn_lineage().take(4).find(|outer| outer.matches(OPENERS)).filter(is_all)
        };
        let icon = || icon().map(|svg| opener(&svg).unwrap_or(svg));
        let boxed = || self.drawn_lineage().find(|outer| outer.tag() != "slot");
        control.or_else(icon).or_else(boxed).unwrap_or_else(|| self.clone())
    }
}
