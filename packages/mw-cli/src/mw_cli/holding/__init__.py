"""Find the reasons why a person has to look at work before it lands."""
