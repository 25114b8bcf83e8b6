import { CIRCUIT_NAME, problemsWith, rejectProblems } from '../support/rules';

/** By default what a `name` function returned: a missing tenant must not become one circuit for all such calls. */
export function checkedName(name: unknown, label = 'the result of name()'): string {
  if (!CIRCUIT_NAME[0](name)) rejectProblems(problemsWith(label, name, CIRCUIT_NAME));
  return name as string;
}
