// An MCP client of the built `reenact mcp`.
import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { BINARY } from './command.mjs';

const wordsOf = ({ content }) => content.map(block => block.text ?? '').join('\n');

export async function startMcp(flags, { env = process.env, cwd, roots, command = BINARY } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: roots ? { roots: {} } : {} });
  if (roots) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: roots.map(root => ({ uri: pathToFileURL(root).href })) }));
  await client.connect(new StdioClientTransport({ command, args: ['mcp', ...flags], env, cwd }));
  const call = (name, args = {}, options = undefined) => client.callTool({ name, arguments: args }, undefined, options);
  const expecting = isError => async (...given) => {
    const answer = await call(...given);
    assert.equal(Boolean(answer.isError), isError, wordsOf(answer));
    return wordsOf(answer);
  };
  /** `text` is the answer of a call that must succeed, and `refusal` that of one that must not. */
  return { client, call, text: expecting(false), refusal: expecting(true), close: () => client.close() };
}
