import type { Job } from '../inventory/job.ts';
import type { Problem } from '../kinds/kind.ts';
import { authorOf } from '../objects/author.ts';
import { fieldName } from '../objects/subject.ts';
import { truncate } from '../text/phrases.ts';
import type { Report } from './rule.ts';

/** `path` is in the job. */
export function describeProblem(
  job: Job,
  { path, summary, remedy, doubtful }: Problem,
): Pick<Report, 'severity' | 'brief' | 'message' | 'remedy' | 'author'> {
  return {
    severity: doubtful ? 'warning' : 'error',
    brief: `Invalid: ${truncate(fieldName(path), 40)}`,
    message: summary,
    remedy: doubtful ? remedy : `${remedy} Waiting will not help.`,
    author: job.stored ? authorOf(job.raw, path) : undefined,
  };
}
