"""Whether the recordings of an enrolment are of one person."""


def other_voices(job, bundle, speakers):
    return {}
