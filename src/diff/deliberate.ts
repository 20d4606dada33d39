// Differences that the operator makes by design.
import type { Job } from '../inventory/job.ts';
import { toDotted, type Path } from '../json/path.ts';
import type { Json } from '../json/value.ts';
import type { Role } from '../kinds/kind.ts';
import type { Cause } from './difference.ts';
import type { Loss } from './stages.ts';

const matches = (pattern: Path, path: Path): boolean =>
  pattern.length <= path.length && pattern.every((step, index) => step === '*' || step === path[index]);

/** `result` is the pod, or the workload's template. */
export function deliberateCause(job: Job, role: Role, loss: Loss, result: Json): Cause | undefined {
  const { profile, candidates } = job.operator;
  const context = { job: job.raw, role, pod: result, actual: loss.actual };
  const overwrite = candidates
    .flatMap(({ overwrites }) => overwrites)
    .find(
      ({ path, roles, explains }) =>
        matches(path, loss.path) && (roles?.includes(role.name) ?? true) && explains(context),
    );
  if (overwrite) {
    const remedy = overwrite.instead.replace('{role}', () => toDotted(role.template.slice(0, -1)));
    return { code: 'overwritten', summary: `${profile.operator} ${overwrite.does}.`, remedy };
  }

  const [section, field, key] = loss.path;
  const isOwnLabel =
    section === 'metadata' && field === 'labels' && Object.values(profile.labels).includes(String(key));
  if (isOwnLabel && loss.change === 'changed') {
    const summary = `${profile.operator} sets this label itself, to find its pods.`;
    return { code: 'overwritten', summary, remedy: 'Use another label.' };
  }
  return undefined;
}
