import { closestWord } from '../decode/suggest.ts';
import { UserError } from '../errors.ts';
import { creationRefused } from './creation-refused.ts';
import { droppedSetting } from './dropped-setting.ts';
import { markedInvalid } from './marked-invalid.ts';
import { overwrittenSetting } from './overwritten-setting.ts';
import type { Rule } from './rule.ts';
import { undecodableValue } from './undecodable-value.ts';
import { unknownField } from './unknown-field.ts';
import { untouchedJob } from './untouched-job.ts';

export const RULES: readonly Rule[] = [
  undecodableValue,
  unknownField,
  markedInvalid,
  creationRefused,
  untouchedJob,
  droppedSetting,
  overwrittenSetting,
];

/** A rule's id, or a category. */
export function rulesCalled(name: string): Rule[] {
  const rules = RULES.filter(({ id, category }) => name === id || name === category);
  if (rules.length > 0) return rules;
  const closest = closestWord(
    name,
    RULES.flatMap(({ id, category }) => [id, category]),
  );
  throw new UserError(`there is no rule or category named "${name}"`, [
    closest ? `Did you mean ${closest}?` : '`kubectl mljob explain` lists them.',
  ]);
}

/** Each list holds names, or names joined by commas. */
export function chooseRules(only: readonly string[] = [], skip: readonly string[] = []): Rule[] {
  const named = (lists: readonly string[]): Rule[] => lists.flatMap((list) => list.split(',')).flatMap(rulesCalled);
  const [wanted, unwanted] = [only.length > 0 ? named(only) : RULES, named(skip)];
  return RULES.filter((rule) => wanted.includes(rule) && !unwanted.includes(rule));
}
