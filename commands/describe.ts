import * as Flags from '@oclif/core/flags';
import { anyNumberOf, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, namespaceFlag, probeFlag, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { runDescribe } from '../src/cli/flows/describe.ts';

export default class Describe extends MljobCommand {
  static override id = 'describe';
  static override summary = "Show one job's state, queue, pods, findings and timeline";
  static override usage = 'JOB';
  static override description = [
    'Show one job on one screen: its state and health, its queue, its roles and pods, what `doctor` finds, and one timeline of the conditions, events and container exits of the job and of all that it created.',
    "Pods that fare alike take one row. What could not be read is listed as not checked. The exit status is 0 whatever the job's health.",
    "In the timeline, ! marks a warning or a failure, and entries that differ only in names and numbers take one row. Text shows 10 rows of pods and 14 of the timeline, the gravest and latest; -o yaml has all. Kubernetes keeps events for an hour by default, and a container's times come from its node's clock.",
  ].join('\n\n');
  static override examples = [
    { description: 'See what has happened to a job', command: 'pytorchjob/bert -n team-a' },
    { description: 'Get every pod and the whole timeline', command: 'bert -o yaml' },
    { description: 'Read a dump', command: 'bert -R -f dump/ --now 2026-01-31T12:00:00Z' },
  ];
  static override args = { job: anyNumberOf('NAME, KIND/NAME or KIND NAME') };
  static override flags = {
    ...namespaceFlag,
    'all-namespaces': selectionFlags['all-namespaces'],
    kind: selectionFlags.kind,
    ...fileFlags,
    output: Flags.option({ char: 'o', options: ['json', 'yaml'] as const, description: 'The format' })(),
    ...probeFlag,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runDescribe(await this.invocation(Describe));
  }
}
