// Reads a variable as an address or as a state, in the TypeScript exports.

const baseURL = 'http://localhost:8000';

// --- absolute
function absolute(address: string): string {
  return /^https?:\/\//i.test(address) ? address : `${baseURL}/${address.replace(/^\//, '')}`;
}

// --- yesOrNo
function yesOrNo(text: string): boolean {
  const word = text.trim().toLowerCase();
  if (['true', 'yes', 'on', '1'].includes(word)) return true;
  if (['false', 'no', 'off', '0'].includes(word)) return false;
  throw new Error(`The expected value "${text}" is neither yes nor no. Use true or false.`);
}
