export interface ImportedRun {
  name: string;
  connections: number;
  frames: number;
  complete: boolean;
}
