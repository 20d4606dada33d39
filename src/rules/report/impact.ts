import { blastRadiusOf } from '../../analysis/operators/blast-radius.ts';
import { listed } from '../../base/text/phrases.ts';
import type { Job } from '../../inventory/job.ts';
import type { Impact } from '../engine/rule.ts';

/** What an undecodable job does to its operator, and how sure that is. */
export function impactOf(job: Job): Impact {
  const { scope, basis, alternatives } = blastRadiusOf(job);
  const { operator, version } = job.operator.profile;
  const kind = job.kind.displayName ?? job.ref.kind;
  const effect =
    scope === 'operator'
      ? `${job.stored ? 'The job stops' : 'If the CRD accepts the job, it will stop'} ${operator} for every ${kind} in every namespace`
      : job.kind.makes
        ? `No run can be made from this ${kind}. ${operator} goes on serving the others`
        : `Only this job fails: ${operator} reads jobs one at a time, and goes on serving the others`;
  const grounds: Record<typeof basis, [Impact['certainty'], string]> = {
    'marked-failed': ['certain', 'the operator has marked it Failed'],
    'all-operators-alike': ['certain', `every known operator for ${kind} ${version} decodes jobs this way`],
    recognised: ['likely', `the operator was recognised by ${job.operator.basis ?? ''}`],
    'unknown-kind': ['unsure', 'most controllers decode this way, but nothing is known of this one'],
    'unknown-version': ['unsure', 'this API version is not known'],
    ambiguous: [
      'unsure',
      `nothing shows which operator runs here; under ${listed(alternatives, 3, 'or')} ${scope === 'operator' ? 'only this job fails' : 'it stops every job'}`,
    ],
  };
  const [certainty, reason] = grounds[basis];
  return { scope, certainty, operator, summary: `${effect} (${certainty}: ${reason}).` };
}
