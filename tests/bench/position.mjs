// Runs in the page.

/** An element's place, as the browser's "Copy XPath" writes it, and as CSS through its shadow roots. */
export function position(element) {
  const place = node => [...node.parentNode.children].indexOf(node) + 1;
  const css = node => (node.parentElement ? `${css(node.parentElement)} > :nth-child(${place(node)})` : node.parentNode.host ? `:host > :nth-child(${place(node)})` : ':root');
  const hops = node => [...(node.getRootNode().host ? hops(node.getRootNode().host) : []), css(node)];
  const xpath = node => {
    if (node.id) return `//*[@id="${node.id}"]`;
    const alike = [...node.parentNode.children].filter(other => other.localName === node.localName);
    return `${node.parentElement ? xpath(node.parentElement) : ''}/*[local-name()="${node.localName}"][${alike.indexOf(node) + 1}]`;
  };
  return { css: hops(element), xpath: element.getRootNode() === document ? xpath(element) : null };
}
