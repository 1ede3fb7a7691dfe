/** A capability that something in a message needs. `peer` is the agent or the server. */
export type Need = [offeredBy: 'client' | 'peer', path: string];

/** What a message uses, such as its method, with what that needs. */
export type Use = [what: string, needs: Need[]];

/** A recorded key may be `constructor`, which every object inherits. */
export function lookUp<Value>(table: Record<string, Value>, key: string): Value[] {
  return Object.hasOwn(table, key) ? [table[key] as Value] : [];
}
