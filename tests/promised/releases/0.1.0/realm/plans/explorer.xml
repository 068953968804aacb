<!-- An explorer makes for the room that it has been away from longest, and shuns where it died. -->
<plan version="1">
  <goal name="live">
    <behaviour when="hurt has-food" urgent="true"><act name="eat"/></behaviour>
    <behaviour when="attacked armed !hurt" urgent="true" chance="0.3"><act name="defend" seconds="15"/></behaviour>
    <behaviour when="died-here"><act name="explore" seconds="60"/></behaviour>
    <behaviour><subgoal name="look-round"/><act name="explore" seconds="60"/></behaviour>
    <behaviour><act name="wander" seconds="5"/></behaviour>
  </goal>

  <goal name="look-round">
    <behaviour when="!has-key"><act name="gather" seconds="10"/></behaviour>
    <behaviour when="!armed"><act name="gather" seconds="10"/></behaviour>
    <behaviour chance="0.3"><act name="chat" seconds="4"/></behaviour>
    <behaviour><act name="wander" seconds="3"/></behaviour>
  </goal>
</plan>
