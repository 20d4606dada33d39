import { printable } from './printable.ts';

function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./~-]*$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${printable(word.replace(/['\\]/g, '\\$&'))}'`;
}

/** A command that is safe to paste into a POSIX shell, whatever its words hold. */
export function shellCommand(words: readonly string[]): string {
  return words.map(quote).join(' ');
}
