import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { reasonOf, RejectedError } from '../base/errors.ts';
import { replaceFile } from '../files/write.ts';
import { newEntry, type FileEntry, type History } from '../store/history.ts';

/** Replaces a file that still holds `before`, with a copy in the history. */
export function rewriteFile(history: History, name: string, before: Buffer, after: Buffer, undoes?: string): FileEntry {
  const path = resolve(name);
  const entry = {
    ...newEntry(),
    file: { path, before: before.toString('base64'), after: after.toString('base64'), undoes },
  };
  history.save(entry);
  try {
    const present = readFileSync(path);
    if (!present.equals(before) && !present.equals(after)) throw new Error('it has been edited since');
    replaceFile(path, after);
  } catch (error) {
    history.forget(entry);
    throw new RejectedError(`cannot write ${name}: ${reasonOf(error)}`, ['The file was not changed.']);
  }
  history.save({ ...entry, finished: true });
  return entry;
}
