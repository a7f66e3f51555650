# What a person says in place of an alert. A report is one of each: an opening, a complaint, a time and a guess.
opening:
  - "From support:"
  - "A product manager writes:"
  - "From the incident channel:"
  - "An account manager asks you to look:"
  - "A developer on another team writes:"
complaint:
  - "a few customers say that the {feature} pages are not working properly."
  - "we keep getting tickets about anything to do with {feature}. For some it is slow, and some see errors."
  - "{feature} feels off. It worked when I tried again, but others say the same."
  - "something is wrong with the site. One customer mentioned {feature}, and there may be more."
  - "the {feature} numbers on our dashboard have dropped, and people are complaining."
time:
  - "It seems to have begun about {minutes} minutes ago."
  - "The first ticket came in some {minutes} minutes ago."
  - "I do not know since when."
guess:
  - "Somebody changed {service} today, so it is probably that."
  - "Last time this was {service}."
  - "People here suspect {service}."
  - "I could not tell you more."
