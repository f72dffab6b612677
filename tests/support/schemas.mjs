// Checks a message against one of the JSON Schemas in docs/schemas.
import fs from 'node:fs';
import { Validator } from '@cfworker/json-schema';

export function schemaFaults(name, message) {
  const schema = JSON.parse(fs.readFileSync(new URL(`../../docs/schemas/${name}.json`, import.meta.url)));
  return new Validator(schema, '2020-12').validate(message).valid ? [] : [message];
}
