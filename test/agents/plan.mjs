// The turns that every agent is taken through. The scripted model asks for a turn's calls in one response.
export const SERVER = 'shipping';
export const TOOL = 'shipping_quote';
export const NOTES = { name: 'notes.txt', text: 'Parcels leave at noon.' };

/** `quotes` are calls of the server's tool; `reads` is a call of the agent's own tool for reading a file. */
export const PLAN = [
  {
    what: 'success',
    prompt: 'Quote 2 kg, zone local.',
    quotes: [{ arguments: { weight_kg: 2, zone: 'local' }, status: 'success', text: '9.00 USD' }],
  },
  {
    what: 'tool error',
    prompt: 'Quote 2 kg, zone mars.',
    quotes: [{ arguments: { weight_kg: 2, zone: 'mars' }, status: 'error', text: 'Unknown zone: mars' }],
  },
  {
    what: 'parallel calls',
    prompt: 'Quote 1 kg and 3 kg, zone local.',
    quotes: [
      { arguments: { weight_kg: 1, zone: 'local' }, status: 'success', text: '7.00 USD' },
      { arguments: { weight_kg: 3, zone: 'local' }, status: 'success', text: '11.00 USD' },
    ],
  },
  {
    what: 'denial',
    prompt: 'Quote 7 kg, zone local.',
    deny: true,
    quotes: [{ arguments: { weight_kg: 7, zone: 'local' }, status: 'denied' }],
  },
  { what: 'built-in tool', prompt: 'Read the notes.', reads: NOTES, quotes: [] },
];

/** A turn as steps of the scripted model. */
export function stepsOf({ quotes, reads }) {
  const calls = quotes.map((quote) => ({ call: TOOL, arguments: quote.arguments }));
  return [reads ? { read: reads.name } : calls, { say: 'Done.' }];
}
