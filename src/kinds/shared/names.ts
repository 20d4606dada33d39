// The names that operators make from a job's name.
import { stringAt, type JsonObject } from '../../base/json/value.ts';
import type { Problem } from '../kind.ts';

const MAX_LABEL_LENGTH = 63;
/** A StatefulSet labels its pods with its name and a hash, in 63 characters. */
export const MAX_STATEFUL_SET_NAME = 52;
/** What the server adds to a generateName, and a Job to the names of its pods. */
export const RANDOM_SUFFIX = 'xxxxx';

interface Generated {
  /** `Service`, `pod`. */
  what: string;
  /** The longest of the names, given the job's. */
  name: (job: string) => string;
  /** A Service's name must start with a letter. */
  startsWithLetter?: boolean;
  allowsDots?: boolean;
  maxLength?: number;
  despitePods?: boolean;
}

/** At most one problem, as a new name fixes them all. */
export function nameProblems(job: JsonObject, generated: readonly Generated[]): Problem[] {
  const [written, prefix] = [stringAt(job, 'metadata', 'name'), stringAt(job, 'metadata', 'generateName')];
  const own = written || (prefix && prefix.slice(0, MAX_LABEL_LENGTH - RANDOM_SUFFIX.length) + RANDOM_SUFFIX);
  // Anything else is a placeholder for another tool, or is rejected by the API server itself.
  if (!own || !/^[a-z\d][a-z\d.-]*$/.test(own)) return [];
  const path = ['metadata', written ? 'name' : 'generateName'];
  const problems = generated.flatMap(
    ({ what, name, startsWithLetter, allowsDots, maxLength = MAX_LABEL_LENGTH, despitePods }) => {
      const made = name(own);
      const excess = made.length - maxLength;
      const flaws = [
        excess > 0 && [`has ${made.length} characters, and may have ${maxLength}`, `that is shorter by ${excess}`],
        startsWithLetter && /^\d/.test(made) && ['must start with a letter', 'that starts with a letter'],
        !allowsDots && own.includes('.') && ['may not hold a dot', 'without dots'],
      ].filter((flaw) => Array.isArray(flaw));
      if (flaws.length === 0) return [];
      const summary = `The ${what} name ${made} ${flaws.map(([flaw]) => flaw).join(' and ')}.`;
      const remedy = `Submit the job again under a name ${flaws.map(([, cure]) => cure).join(' and ')}.`;
      return { excess, problem: { path, summary, remedy, despitePods } };
    },
  );
  return problems
    .sort((first, second) => second.excess - first.excess)
    .slice(0, 1)
    .map(({ problem }) => problem);
}

export const lastIndex = (replicas: number | undefined): number => Math.max((replicas ?? 1) - 1, 0);
