import * as Flags from '@oclif/core/flags';
import { listed } from '../src/base/text/phrases.ts';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { runList } from '../src/cli/flows/list.ts';
import { SORT_KEYS } from '../src/services/row-choice.ts';

export default class List extends MljobCommand {
  static override id = 'list';
  static override summary = 'List jobs with their state and health';
  static override usage = '[JOB...]';
  static override description = [
    'List ML jobs of every kind, with their state, ready pods, GPUs and health.',
    "A malformed job is a row like any other, with its problem named. The exit status is 0 whatever the jobs' health.",
    'A job that another created is shown under it, with its GPUs in parentheses. A schedule or template has a row only when it is named or has a finding. HEALTH comes from the rules of `doctor`, less those that make requests when all is well; no log is read, and no dry-run is sent.',
  ].join('\n\n');
  static override examples = [
    { description: 'List the jobs in the current namespace', command: '' },
    { description: 'List every MPIJob, with its operator and roles', command: 'mpijobs -A -o wide' },
    { description: 'See what runs on a node, the largest first', command: '-A --node gpu-07 --sort-by gpus' },
    { description: 'List the jobs in a dump', command: '-f dump.yaml' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    node: Flags.string({ multiple: true, helpValue: 'NODE', description: 'Only jobs with a live pod on this node' }),
    queue: Flags.string({
      multiple: true,
      helpValue: 'QUEUE',
      description: 'Only jobs in this LocalQueue, ClusterQueue or Queue',
    }),
    state: Flags.string({
      multiple: true,
      helpValue: 'STATE',
      description: 'Only jobs in this state, as in Running,Failed',
    }),
    'sort-by': Flags.option({
      options: SORT_KEYS,
      helpValue: 'KEY',
      description: `Sort by ${listed(SORT_KEYS, SORT_KEYS.length, 'or')}`,
    })(),
    ...fileFlags,
    output: Flags.option({
      char: 'o',
      options: ['wide', 'json', 'yaml', 'name'] as const,
      description: 'The format',
    })(),
    watch: Flags.boolean({ char: 'w', description: 'Go on, and print each job again when it changes' }),
    'no-headers': Flags.boolean({ description: 'Leave out the heading of the table' }),
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runList(await this.invocation(List));
  }
}
