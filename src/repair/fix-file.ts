import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { reasonOf, RejectedError } from '../base/errors.ts';
import { applyEdit, changesBetween, type Edit } from '../base/json/changes.ts';
import { samePath, startsWith, toDotted } from '../base/json/path.ts';
import { at, deepEqual, type JsonObject } from '../base/json/value.ts';
import { SourceFile } from '../files/source-file.ts';
import { replaceFile } from '../files/write.ts';
import { YamlEditor } from '../files/yaml-edit.ts';
import { newEntry, type FileEntry, type History } from '../store/history.ts';

/**
 * The file's text with these edits to its objects, and no other change. Each edit is checked by reading the result, as
 * an anchor can make one line of text part of several values.
 */
export function fixText(original: SourceFile, edits: ReadonlyMap<JsonObject, readonly Edit[]>): string {
  const desired = original.objects.map(({ value }) => (edits.get(value) ?? []).reduce(applyEdit, value));
  let file = original;

  original.objects.forEach((source, index) => {
    for (const edit of edits.get(source.value) ?? []) {
      const { path, value, from } = edit;
      const valueAt = (place: Edit['path']): unknown => at(file.objects[index]?.value, ...place);
      const attempt = (candidates: (editor: YamlEditor) => string[]): void => {
        const object = file.objects[index];
        const texts = object ? candidates(new YamlEditor(file, object)) : [];
        const next = texts
          .map((text) => new SourceFile(file.name, text, file.encoding))
          .find((candidate) => isProgress(file, candidate, desired, edit));
        if (!next) throw byHand(source.position(from ?? path), edit);
        file = next;
      };
      if (from && valueAt(from) !== undefined) {
        const isRename = samePath(from.slice(0, -1), path.slice(0, -1));
        if (valueAt(path) === undefined)
          attempt((editor) => (isRename ? editor.rename(from, path) : editor.copy(from, path)));
        if (valueAt(from) !== undefined) attempt((editor) => editor.remove(from));
      }
      if (value === undefined) attempt((editor) => editor.remove(path));
      else if (!deepEqual(at(file.objects[index]?.value, ...path), value)) attempt((editor) => editor.set(path, value));
    }
  });

  const wrong = original.objects.find((_, index) => !deepEqual(file.objects[index]?.value, desired[index]));
  const [edit] = (wrong && edits.get(wrong.value)) ?? [];
  if (wrong) throw byHand(wrong.position(edit?.path ?? []), edit ?? { path: [], value: null });
  return file.text;
}

/** Something changed, and each change either is what is wanted there or lies on the way to it. */
function isProgress(
  before: SourceFile,
  after: SourceFile,
  desired: readonly JsonObject[],
  { path, from }: Edit,
): boolean {
  if (after.problems.length > before.problems.length || after.objects.length !== before.objects.length) return false;
  const verdicts = before.objects.flatMap(({ value }, index) =>
    changesBetween(value, after.objects[index]?.value).map((change) => {
      const wanted = at(desired[index], ...change.path);
      // A moved value is fixed after its move, and a list's other items are removed one by one.
      const isUnderWay = from
        ? change.before === undefined && wanted !== undefined
        : startsWith(path.slice(0, -1), change.path);
      return deepEqual(change.after, wanted) || isUnderWay;
    }),
  );
  return verdicts.length > 0 && verdicts.every(Boolean);
}

function byHand({ file, line }: { file: string; line: number }, { path }: Edit): RejectedError {
  return new RejectedError(`cannot fix ${toDotted(path)} at ${file}:${line} without changing something else`, [
    'The file was not changed. An anchor or merge key probably shares this value with a place that needs it as it is; edit it by hand.',
  ]);
}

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
