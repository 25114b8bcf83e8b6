import { protectProcess } from '../protect-process';

protectProcess();
