<!-- A socializer looks for company, and talks. -->
<plan version="1">
  <goal name="live">
    <behaviour when="hurt has-food" urgent="true"><act name="eat"/></behaviour>
    <behaviour when="attacked" urgent="true"><subgoal name="survive"/></behaviour>
    <behaviour when="!armed"><act name="gather" seconds="10"/></behaviour>
    <behaviour chance="0.15"><act name="gather" seconds="10"/></behaviour>
    <behaviour chance="0.8"><act name="chat" seconds="10"/><act name="wander" seconds="2"/></behaviour>
    <behaviour><subgoal name="mingle"/></behaviour>
  </goal>

  <goal name="survive">
    <behaviour when="armed" while="!hurt" chance="0.5"><act name="defend"/></behaviour>
    <behaviour><act name="flee" seconds="5"/></behaviour>
  </goal>

  <goal name="mingle">
    <behaviour while="!sees-player"><act name="explore" seconds="10"/></behaviour>
    <behaviour><act name="wander" seconds="4"/></behaviour>
  </goal>
</plan>
