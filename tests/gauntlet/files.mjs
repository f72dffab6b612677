// Writes an export's files to a folder.
import fs from 'node:fs';
import path from 'node:path';

export function writeFiles(folder, files) {
  for (const file of files) {
    fs.mkdirSync(path.dirname(path.join(folder, file.name)), { recursive: true });
    fs.writeFileSync(path.join(folder, file.name), file.content, file.encoding ?? 'utf8');
  }
}
