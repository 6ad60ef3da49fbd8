"""How often the 95% intervals hold the true value, and how often the paired test sees a difference that is none."""

from tests.evaluation.simulation import coverage

EXPERIMENTS = 1000

if __name__ == "__main__":
    print("| Speakers | EER covered | minDCF covered | Equal systems called different |\n|--:|--:|--:|--:|")
    for speakers in (10, 30, 64):
        rates = coverage(speakers, EXPERIMENTS, resamples=1000)
        print(f"| {speakers} | {' | '.join(f'{rate:.0%}' for rate in rates)} |", flush=True)
