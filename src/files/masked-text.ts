import { isNode } from 'yaml';
import { changesBetween } from '../base/json/changes.ts';
import { memoizeText } from '../base/memoize.ts';
import { maskJson } from '../base/text/mask-json.ts';
import { MASK, maskText, maskMessage } from '../base/text/mask-text.ts';
import type { FileObject, SourceFile } from './source-file.ts';

const maskLine = memoizeText((line) => maskMessage(line).replace(/(?<=^|\s)#.*/, (comment) => maskText(comment)));

/** The file's text with its credentials masked. Every line keeps its number. */
export function maskedText(file: SourceFile): string {
  let [text, done] = ['', 0];
  const places = file.objects.flatMap(credentialPlaces).sort((first, second) => first.start - second.start);
  for (const { start, end, isWhole } of places) {
    if (start < done) continue;
    text += file.text.slice(done, start) + maskScalar(file.text.slice(start, end), isWhole);
    done = end;
  }
  // Comments are in no object, and neither is a key that a later one of the same name replaces.
  const lines = (text + file.text.slice(done)).split('\n');
  return lines.map(maskLine).join('\n');
}

function credentialPlaces(object: FileObject): { start: number; end: number; isWhole: boolean }[] {
  return changesBetween(object.value, maskJson(object.value)).flatMap(({ path, before, after }) => {
    if (before === undefined) return [];
    const { node, pair } = object.locate(path);
    // A key that holds a credential is gone from the masked copy.
    return (after === undefined ? [pair?.key, node] : [object.tree.resolve(node)]).filter(isNode).map(({ range }) => {
      const [start = 0, end = 0] = range ?? [];
      return { start: object.span.start + start, end: object.span.start + end, isWhole: after === MASK };
    });
  });
}

function maskScalar(source: string, isWhole: boolean): string {
  const partly = isWhole ? source : maskText(source);
  if (partly !== source && partly.split('\n').length === source.split('\n').length) return partly;
  const quote = /^(["']).*\1$/.exec(source)?.[1];
  return quote ? quote + MASK + quote : source.replace(/\S.*/g, MASK);
}
