// The fields of a run that its maker put there, and would put into the next run too.
import { type Path, startsWith } from '../../base/json/path.ts';
import { at, isList, isObject, type Json, type JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import type { Job } from '../../inventory/job.ts';
import type { Stamp } from '../../kinds/making.ts';
import { follow } from './declaration.ts';

export interface Stamping {
  maker: Job;
  /** The same place in the maker. Undefined for a path that is not within the copied part. */
  inMaker: (path: Path) => Path | undefined;
}

function stampingOf(run: JsonObject, maker: Job, { inRun, inMaker }: Stamp): Stamping {
  const [copy, original] = [at(run, ...inRun), at(maker.raw, ...inMaker)];
  return {
    maker,
    inMaker(path) {
      if (!startsWith(path, inRun)) return undefined;
      const field = path.slice(inRun.length);
      const found = follow(field, copy, original);
      return [...inMaker, ...found, ...field.slice(found.length)];
    },
  };
}

/** The server and the controller add defaults and labels to a run, and take nothing away. */
function holds(copy: Json | undefined, original: Json | undefined): boolean {
  if (isList(original) && isList(copy))
    return original.length === copy.length && original.every((item, index) => holds(copy[index], item));
  if (!isObject(original) || !isObject(copy)) return original === copy;
  return Object.entries(original).every(([key, value]) => value === null || holds(copy[key], value));
}

/** Undefined if the run's value is its own, or the maker has been changed there since. */
export function stampingAt(run: Job, path: Path): Stamping | undefined {
  return run.makers
    .flatMap((maker) =>
      (maker.kind.makes?.stamps(maker.raw, run.raw) ?? []).map((stamp) => stampingOf(run.raw, maker, stamp)),
    )
    .find(({ maker, inMaker }) => {
      const place = inMaker(path);
      if (!place || !holds(at(run.raw, ...path), at(maker.raw, ...place))) return false;
      // A field that both lack is the maker's only if the maker has the place for it.
      return at(run.raw, ...path) !== undefined || at(maker.raw, ...place.slice(0, -1)) !== undefined;
    });
}

/** The maker that wrote all of a run's pod templates, and still has them. */
export const stampingOfPods = memoize((run: Job): Stamping | undefined => {
  const [first, ...others] = run.roles.map(({ template }) => stampingAt(run, template));
  return others.every((other) => other?.maker === first?.maker) ? first : undefined;
});
