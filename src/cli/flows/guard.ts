import { EXIT, UserError } from '../../base/errors.ts';
import { describeGap, gapsOf } from '../../guard/coverage.ts';
import { guardObjects } from '../../guard/policy.ts';
import { calledBy, kindsCalled } from '../../inventory/selection.ts';
import type { JobKind } from '../../kinds/kind.ts';
import { KindRegistry } from '../../kinds/registry.ts';
import { resourceId } from '../../kube/resources.ts';
import { yamlLines } from '../../output/document.ts';
import { guardAction, unguardAction } from '../../repair/actions/guard.ts';
import { findInterrupted } from '../../repair/executor/resume.ts';
import { usageError } from '../argv.ts';
import { withWorkspace, type ChangeInvocation } from './changing.ts';
import { applyAll, changeBy } from './many-changes.ts';

type GuardInvocation = ChangeInvocation<{ apply?: boolean; remove?: boolean }>;

export function runGuard({ words, flags, terminal }: GuardInvocation): Promise<number> | number {
  const kind = namedKind(words);
  const prints = !flags.apply && !flags.remove;
  if (prints && (flags.yes || flags['dry-run'])) {
    throw usageError('guard', '--yes and --dry-run need --apply or --remove');
  }
  if (kind.isBuiltIn) {
    terminal.notice([
      `${resourceId(kind)} needs no guard: the kind is built in, so the API server already decodes every ${kind.kind} and rejects bad ones.`,
    ]);
    return EXIT.ok;
  }
  if (prints) {
    terminal.print([
      ...gapsOf(kind).map((gap) => `# ${describeGap(gap)}`),
      ...guardObjects(kind).flatMap((object) => ['---', ...yamlLines(object, { blocks: true })]),
    ]);
    return EXIT.ok;
  }
  const invocation = { words: [], flags, terminal };
  const action = flags.apply ? guardAction : unguardAction;
  return withWorkspace(invocation, async (workspace) => {
    const rest = await findInterrupted(
      workspace,
      ({ action: name, guard }) => name === action.name && !!guard && workspace.registry.find(guard.guarded) === kind,
    );
    return applyAll([changeBy(async () => rest ?? action.plan(workspace, kind))], workspace, invocation);
  });
}

const withoutNamesakes = (kinds: readonly JobKind[]): JobKind[] =>
  kinds.filter((one) => !one.yieldsName || !kinds.some((other) => other !== one && other.kind === one.kind));

function namedKind(words: readonly string[]): JobKind {
  const registry = new KindRegistry();
  const other = words.find((word) => /\..+\./.test(word) && calledBy(registry, word).length === 0);
  if (other !== undefined) {
    throw new UserError(`cannot guard ${other}, as kubectl mljob does not know the types that its operator reads`, [
      'Check the manifests before they are submitted instead: kubectl mljob doctor -f FILE --kind KIND',
    ]);
  }
  const [kind, ...others] = new Set(words.flatMap((word) => withoutNamesakes(kindsCalled(registry, word))));
  if (!kind) throw usageError('guard', 'name the kind of job to guard');
  if (others.length > 0) throw usageError('guard', 'name one kind of these', ...[kind, ...others].map(resourceId));
  return kind;
}
