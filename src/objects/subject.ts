import type { Path } from '../json/path.ts';
import { at, type Json } from '../json/value.ts';
import { truncate } from '../text/phrases.ts';

const NOUNS = new Map([
  ['containers', 'container'],
  ['initContainers', 'init container'],
  ['env', 'env'],
  ['volumes', 'volume'],
  ['volumeMounts', 'mount'],
  ['ports', 'port'],
]);

/** Names the list items that a path passes through, as people know them: `container mpi, env RANK`. */
export function subjectOf(document: Json | undefined, path: Path): string {
  return path
    .flatMap((step, index) => {
      const noun = typeof step === 'number' ? NOUNS.get(String(path[index - 1])) : undefined;
      const name = noun && at(document, ...path.slice(0, index + 1), 'name');
      return noun && typeof name === 'string' && name ? `${noun} ${truncate(name, 63)}` : [];
    })
    .join(', ');
}
