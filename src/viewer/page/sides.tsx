import type { JSX } from 'preact';
import { Line } from '../../os/web/page/text.js';
import type { Detail } from '../api.js';
import { Blocks } from './blocks.js';

/** What the agent said of a call, beside what the wire shows. */
export function Sides({ detail, onMore }: { detail: Detail; onMore(): void }): JSX.Element {
  const { sides = [], differences = [] } = detail;
  return (
    <table class="sides">
      <thead>
        <tr>
          <th>
            <span class="sender agent">The agent said</span>
          </th>
          <th>
            <span class="sender server">The wire shows</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {differences.map(({ path, reported, wire }) => (
          <tr key={path} class="difference">
            {[reported, wire].map((value, side) => (
              <td key={side}>
                <h3>
                  ≠ <Line text={path} />
                </h3>
                <Line as="code" text={value} />
              </td>
            ))}
          </tr>
        ))}
        {sides.map((cells, index) => (
          <tr key={index}>
            {cells.map((blocks, side) => (
              <td key={side}>
                <Blocks blocks={blocks} onMore={onMore} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
