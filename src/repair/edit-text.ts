// Edits to the objects of a file, as changes to its text. Each is checked by reading the result, as an anchor can make
// one line of text part of several values.
import { groupBy } from '../base/collections.ts';
import { RejectedError, UserError } from '../base/errors.ts';
import { applyEdit, changesBetween, type Edit } from '../base/json/changes.ts';
import { samePath, startsWith, toDotted } from '../base/json/path.ts';
import { at, deepEqual, type JsonObject } from '../base/json/value.ts';
import { SyntaxProblem } from '../base/yaml/limits.ts';
import { FilePart } from '../files/file-part.ts';
import type { FileObject } from '../files/input-file.ts';
import { SourceFile } from '../files/source-file.ts';
import { type Splice, YamlEditor } from '../files/yaml-edit.ts';

type Edits = ReadonlyMap<JsonObject, readonly Edit[]>;

/** The file with these edits to its objects, and no other change. */
export function editedFile(file: SourceFile, edits: Edits): SourceFile {
  if (file.isLossy) {
    throw new UserError(`cannot edit ${file.name}: its bytes that are not valid Unicode would be lost`, [
      'The file was not changed. Save it as UTF-8, then try again.',
    ]);
  }
  const newline = file.text.includes('\r\n') ? '\r\n' : '\n';
  const desired = new Map(file.objects.map((one) => [one, (edits.get(one.value) ?? []).reduce(applyEdit, one.value)]));
  // No anchor reaches beyond its span, so each is edited and read again alone.
  const splices = [...groupBy(file.objects, ({ span }) => span)].flatMap(([{ start, end }, objects]) => {
    if (!objects.some(({ value }) => edits.has(value))) return [];
    const editing = new Editing(
      objects,
      edits,
      objects.map((one) => desired.get(one) ?? {}),
      newline,
    );
    const part = editing.allAtOnce() ?? editing.oneByOne();
    return part ? { start, end, text: part.text, root: part.root } : [];
  });
  const known = new Map(splices.map(({ text, root }) => [text, root]));
  const edited = new SourceFile(file.name, spliced(file.text, splices), file.encoding, false, known);
  const wrong = file.objects.find((one, index) => !deepEqual(edited.objects[index]?.value, desired.get(one)));
  if (wrong) throw byHand(wrong, edits.get(wrong.value)?.[0] ?? { path: [], value: null });
  return edited;
}

/** The splices are in order, and do not overlap. */
function spliced(text: string, splices: readonly Splice[]): string {
  const parts = splices.map((splice, index) => text.slice(splices[index - 1]?.end ?? 0, splice.start) + splice.text);
  return parts.join('') + text.slice(splices.at(-1)?.end ?? 0);
}

/** One change to the text. An edit takes up to three: to copy a key, to remove the old one, and to set its value. */
interface Step {
  edit: Edit;
  /** Of the object. */
  index: number;
  isNeeded: (object: JsonObject | undefined) => boolean;
  candidates: (editor: YamlEditor) => Splice[];
  /** It sets a value, and so moves no other. */
  isInPlace: boolean;
}

function stepsOf(edit: Edit, index: number): Step[] {
  const { path, value, from } = edit;
  const step = (isNeeded: Step['isNeeded'], candidates: Step['candidates'], isInPlace = false): Step => ({
    ...{ edit, index, isNeeded, candidates, isInPlace },
  });
  const last =
    value === undefined
      ? step(
          () => true,
          (editor) => editor.remove(path),
        )
      : step(
          (object) => !deepEqual(at(object, ...path), value),
          (editor) => editor.set(path, value),
          true,
        );
  if (!from) return [last];
  const isRename = samePath(from.slice(0, -1), path.slice(0, -1));
  const isThere = (object: JsonObject | undefined): boolean => at(object, ...from) !== undefined;
  return [
    step(
      (object) => isThere(object) && at(object, ...path) === undefined,
      (editor) => (isRename ? editor.rename(from, path) : editor.copy(from, path)),
    ),
    step(isThere, (editor) => editor.remove(from)),
    last,
  ];
}

/** The edits to the objects of one span. */
class Editing {
  readonly #steps: Step[][];

  constructor(
    private readonly objects: readonly [FileObject, ...FileObject[]],
    edits: Edits,
    private readonly desired: readonly JsonObject[],
    private readonly newline: string,
  ) {
    this.#steps = objects.map(({ value }, index) => (edits.get(value) ?? []).flatMap((edit) => stepsOf(edit, index)));
  }

  /** Takes the first candidate of many steps for each reading of the text. Undefined if that does not work out. */
  allAtOnce(): FilePart | undefined {
    let part: FilePart | undefined;
    let left = this.#steps;
    for (;;) {
      const objects = part?.objects ?? this.objects;
      left = left.map((steps, index) => fromFirst(steps, ({ isNeeded }) => isNeeded(objects[index]?.value)));
      const due = left.flatMap(leadingSteps).filter(({ isNeeded, index }) => isNeeded(objects[index]?.value));
      if (due.length === 0) return this.#isDone(objects) ? part : undefined;
      const taken = apart(
        due.flatMap((step) =>
          this.#candidates(step, objects)
            .slice(0, 1)
            .map((one) => ({ ...one, step })),
        ),
      );
      if (taken.length === 0) return undefined;
      part = this.#reread(part, taken);
      if (!part) return undefined;
      const done = new Set(taken.map(({ step }) => step));
      left = left.map((steps) => steps.filter((step) => !done.has(step)));
    }
  }

  /** Undefined if there is nothing to change. */
  oneByOne(): FilePart | undefined {
    let part: FilePart | undefined;
    for (const step of this.#steps.flat()) {
      const [before, objects] = [part, part?.objects ?? this.objects];
      if (!step.isNeeded(objects[step.index]?.value)) continue;
      part = this.#candidates(step, objects)
        .map((splice) => this.#reread(before, [splice]))
        .find((next) => next && this.#isProgress(objects, next.objects, step.edit));
      if (!part) throw byHand(this.objects[step.index] ?? this.objects[0], step.edit);
    }
    return part;
  }

  #textOf(part: FilePart | undefined): string {
    return part?.text ?? this.objects[0].file.textOf(this.objects[0].span);
  }

  #candidates({ index, candidates }: Step, objects: readonly FileObject[]): Splice[] {
    const object = objects[index];
    return object ? candidates(new YamlEditor(object, this.newline)) : [];
  }

  #reread(part: FilePart | undefined, splices: readonly Splice[]): FilePart | undefined {
    try {
      return new FilePart(spliced(this.#textOf(part), splices), this.objects);
    } catch (error) {
      if (error instanceof SyntaxProblem) return undefined;
      throw error;
    }
  }

  #isDone(objects: readonly FileObject[]): boolean {
    return this.desired.every((value, index) => deepEqual(objects[index]?.value, value));
  }

  /** Something changed, and each change either is what is wanted there or lies on the way to it. */
  #isProgress(before: readonly FileObject[], after: readonly FileObject[], { path, from }: Edit): boolean {
    const verdicts = before.flatMap(({ value }, index) =>
      changesBetween(value, after[index]?.value).map((change) => {
        const wanted = at(this.desired[index], ...change.path);
        // A moved value is fixed after its move, and a list's other items are removed one by one.
        const isUnderWay = from
          ? change.before === undefined && wanted !== undefined
          : startsWith(path.slice(0, -1), change.path);
        return deepEqual(change.after, wanted) || isUnderWay;
      }),
    );
    return verdicts.length > 0 && verdicts.every(Boolean);
  }
}

function fromFirst<Item>(items: readonly Item[], isWanted: (item: Item) => boolean): Item[] {
  const first = items.findIndex(isWanted);
  return first === -1 ? [] : items.slice(first);
}

/** The steps of one object that need not wait for another. */
function leadingSteps(steps: readonly Step[]): readonly Step[] {
  const moving = steps.findIndex(({ isInPlace }) => !isInPlace);
  return moving === -1 ? steps : steps.slice(0, Math.max(1, moving));
}

/** In order, without those that touch an earlier one. They wait for the next reading, and may be done by then. */
function apart<One extends Splice>(splices: readonly One[]): One[] {
  const kept: One[] = [];
  for (const splice of splices.toSorted((first, second) => first.start - second.start)) {
    if (splice.start > (kept.at(-1)?.end ?? -1)) kept.push(splice);
  }
  return kept;
}

function byHand(object: FileObject, { path, from }: Edit): RejectedError {
  const { file, line } = object.position(from ?? path);
  return new RejectedError(`cannot fix ${toDotted(path)} at ${file}:${line} without changing something else`, [
    'The file was not changed. An anchor or merge key probably shares this value with a place that needs it as it is; edit it by hand.',
  ]);
}
