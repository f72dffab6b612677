// A project folder for the workbench to link. It is in the extension's private file system, which gives the same
// handles as the picker and needs no window.
import { button } from './suite.mjs';

/** Runs in the page. With a text, writes a file; with null, deletes it; otherwise reads it, or lists a folder. */
async function reach([path, text]) {
  let folder = await navigator.storage.getDirectory();
  const parts = ['shop-tests', ...path.replace(/^\//, '').split('/')];
  const name = parts.pop();
  for (const part of parts) folder = await folder.getDirectoryHandle(part, { create: true });
  if (!name) return (await Array.fromAsync(folder.keys())).sort();
  if (text === null) return folder.removeEntry(name);
  if (text === undefined) return (await (await folder.getFileHandle(name)).getFile()).text();
  const stream = await (await folder.getFileHandle(name, { create: true })).createWritable();
  await stream.write(text);
  return stream.close();
}

export function projectFolder({ control }) {
  // A file cannot be read at the moment that it is replaced.
  const text = path => control.evaluate(reach, [path]).catch(() => control.evaluate(reach, [path]));
  return {
    list: path => control.evaluate(reach, [`${path}/`]),
    text,
    read: async path => JSON.parse(await text(path)),
    write: (path, content) => control.evaluate(reach, [path, typeof content === 'string' ? content : JSON.stringify(content)]),
    remove: path => control.evaluate(reach, [path, null]),
    async link(bench) {
      await bench.evaluate(() => void (window.showDirectoryPicker = async () => (await navigator.storage.getDirectory()).getDirectoryHandle('shop-tests')));
      await button(bench, 'Link a project folder').first().click();
    },
  };
}
